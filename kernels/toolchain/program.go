package toolchain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"warpstep/sim/finding"
)

// MaxObjectBytes limits an object file, and an executable.
const MaxObjectBytes = 32 << 20

// ProgramRequest is the files of a whole program, and how to compile them.
type ProgramRequest struct {
	Files             []string // one named *.c is C; any other is CUDA C++
	Defines, Includes []string
	Arch              Arch
	// Runtime is C++ that is linked in place of CUDA's libraries.
	Runtime string
	Library Library
}

// Library is an installed one that the program and the Runtime use, such as MPI.
type Library struct {
	Includes []string // folders, by their full names
	Files    []string // shared libraries, likewise
}

// Program is an executable and its device code or, when a file is at fault, findings.
type Program struct {
	Units      []*Result // of each file, in the order in which they are linked
	Executable []byte
	Debug      []byte // its DWARF, where the system keeps that in a file apart
	Findings   []finding.Finding

	files []*unit
}

// SourceName is what reports call a file that the executable's DWARF names, or
// "" if it is not the user's own.
func (p *Program) SourceName(path string) string {
	for _, u := range p.files {
		for _, f := range u.folders {
			// A toolkit, or the folder that we compiled in, may lie below the user's.
			rel, held := f.holds(path)
			library := strings.Contains(filepath.ToSlash(rel), "include/") && !strings.HasPrefix(filepath.Ext(rel), ".cu")
			if held && !library && !strings.Contains(rel, strings.TrimSuffix(mainFile, ".cu")) {
				return u.name(path)
			}
		}
	}
	return ""
}

// ErrNoMain is wrapped when a program's files define no main.
var ErrNoMain = errors.New("there is no main")

// Program compiles the files side by side and links them. Only what has changed
// since the last time is compiled again.
func (c *Compiler) Program(ctx context.Context, req ProgramRequest) (*Program, error) {
	units, err := req.units()
	if err != nil {
		return nil, err
	}
	results := make([]*Result, len(units))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, u := range units {
		group.Go(func() (err error) {
			results[i], err = c.compile(groupCtx, u)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if failed := results[len(req.Files)].Findings; len(failed) > 0 {
		return nil, fmt.Errorf("%v cannot build warpstep's stand-in for CUDA: %s", c, failed[0].Message)
	}
	program := &Program{Units: results[:len(req.Files)], files: units[:len(req.Files)]}
	for _, result := range program.Units {
		program.Findings = append(program.Findings, result.Findings...)
	}
	if len(program.Findings) > 0 {
		return program, nil
	}
	linked, err := c.linkOnce(ctx, units, results, req.Library.linkFlags())
	if err != nil {
		return nil, err
	}
	program.Executable, program.Debug, program.Findings = linked.Object, linked.Debug, linked.Findings
	return program, nil
}

// units has one for each file, and the runtime's last.
func (req ProgramRequest) units() ([]*unit, error) {
	var units []*unit
	for _, file := range req.Files {
		made := cudaObject
		if filepath.Ext(file) == ".c" {
			made = cObject
		}
		u, err := newUnit(Request{File: file, Defines: req.Defines, Includes: slices.Concat(req.Includes, req.Library.Includes), Arch: req.Arch}, made)
		if err != nil {
			return nil, err
		}
		u.oneOfSeveral = len(req.Files) > 1
		units = append(units, u)
	}
	// It is the same for every program, so only the library goes into it.
	folders := []folder{{}}
	for _, dir := range req.Library.Includes {
		folders = append(folders, folder{dir, dir})
	}
	return append(units, &unit{Request: Request{Arch: Hopper}, product: cppObject, folders: folders, main: prelude + req.Runtime}), nil
}
