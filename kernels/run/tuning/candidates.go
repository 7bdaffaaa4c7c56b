package tuning

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"warpstep/kernels/builtin"
	"warpstep/kernels/problem"
	"warpstep/kernels/scratch"
	"warpstep/kernels/target"
	"warpstep/kernels/toolchain"
	"warpstep/sim/device"
)

// maxCompiled is how many of the likeliest other tiles a search compiles.
const maxCompiled = 12

// Candidate is a kernel that is held to one variant.
type Candidate struct {
	*target.Target
	Variant string
	Build   *builtin.Build // nil for an embedded variant
}

// Embedded lists the legal variants that need no compiler, the default one first.
func Embedded(g builtin.Generation, size problem.Size, p device.Properties) []Candidate {
	return candidatesOf(g.Target(), nil, size, p)
}

func candidatesOf(t *target.Target, build *builtin.Build, size problem.Size, p device.Properties) (all []Candidate) {
	for _, v := range t.Variants(size, p) {
		all = append(all, Candidate{t.With(v.Name), v.Name, build})
	}
	return all
}

// Compiled makes more tiles, and lists the two likeliest variants of each.
func Compiled(ctx context.Context, c *toolchain.Compiler, g builtin.Generation, size problem.Size, p device.Properties) ([]Candidate, error) {
	tiles := g.OtherTiles(size, p)
	builds := make([]builtin.Build, min(len(tiles), maxCompiled))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range builds {
		group.Go(func() (err error) {
			builds[i], err = Build(ctx, *c, g, tiles[i])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var all []Candidate
	for _, build := range builds {
		variants := candidatesOf(g.TargetWith(build), &build, size, p)
		all = append(all, variants[:min(len(variants), 2)]...)
	}
	return all, nil
}

// Build compiles one tile, from a copy of the embedded sources.
func Build(ctx context.Context, c toolchain.Compiler, g builtin.Generation, tile builtin.Tile) (builtin.Build, error) {
	folder, remove, err := scratch.Folder()
	if err != nil {
		return builtin.Build{}, err
	}
	defer remove()
	if err := os.Mkdir(filepath.Join(folder, "include"), 0o700); err != nil {
		return builtin.Build{}, err
	}
	sources := g.SourcesWith(tile)
	pathOf := func(s target.Source) string {
		return filepath.Join(folder, strings.TrimPrefix(s.Name, builtin.HeaderPrefix))
	}
	var renames []string
	for _, source := range sources {
		if err := os.WriteFile(pathOf(source), []byte(source.Text), 0o600); err != nil {
			return builtin.Build{}, err
		}
		renames = append(renames, pathOf(source), source.Name)
	}
	c.CacheDir = "" // this folder will not be seen again
	result, err := c.Compile(ctx, toolchain.Request{File: pathOf(sources[0]), Arch: toolchain.Arch(g.Arch)})
	if err != nil {
		return builtin.Build{}, err
	}
	if len(result.Findings) > 0 {
		return builtin.Build{}, errors.New(result.Findings[0].Message)
	}
	return builtin.Build{Tile: tile, Compiler: c.String(), Registers: result.Registers, PTX: strings.NewReplacer(renames...).Replace(result.PTX)}, nil
}
