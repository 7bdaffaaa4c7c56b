package builtin

import (
	"fmt"
	"slices"
	"strings"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// OtherTiles lists the tiles that are not embedded, but could be compiled and are
// legal for a problem and a device. The likely fastest comes first.
func (g Generation) OtherTiles(size problem.Size, p device.Properties) (tiles []Tile) {
	if g.tiled == nil {
		return nil
	}
	for _, t := range g.tiled.rank(g.tiled.otherTiles(), gemm.SizeOf(size), p) {
		if !slices.Contains(tiles, t.Tile) {
			tiles = append(tiles, t.Tile)
		}
	}
	return tiles
}

// otherTiles lays two to eight warps' tiles out in every rectangle.
func (k *tiled) otherTiles() (tiles []Tile) {
	for _, warp := range k.warpTiles {
		for warps := 2; warps <= 8; warps *= 2 {
			for down := 1; down <= warps; down *= 2 {
				t := Tile{BM: down * warp.M, BN: warps / down * warp.N, BK: warp.K, WM: warp.M, WN: warp.N}
				if k.compiles(t) && !slices.Contains(k.tiles(), t) {
					tiles = append(tiles, t)
				}
			}
		}
	}
	return tiles
}

// SourcesWith are the sources with one TILE line in the place of all their own.
func (g Generation) SourcesWith(t Tile) []target.Source {
	sources := g.Sources()
	template, _, _ := strings.Cut(sources[0].Text, "// launch:")
	sources[0].Text = template + fmt.Sprintf("TILE(%d, %d, %d, %d, %d)\n", t.BM, t.BN, t.BK, t.WM, t.WN)
	return sources
}

// Build is what a compiler made of SourcesWith a tile.
type Build struct {
	Tile      Tile           `json:"tile"`
	Compiler  string         `json:"compiler"`
	Registers map[string]int `json:"registers"`
	PTX       string         `json:"ptx"`
}

// TargetWith is the generation with only the variants of one of its OtherTiles.
func (g Generation) TargetWith(b Build) *target.Target {
	t := g.Target()
	t.Sources, t.PTX, t.Compiler, t.Registers = g.SourcesWith(b.Tile), ptx.NewCode(b.PTX), b.Compiler, b.Registers
	t.Variants = func(size problem.Size, p device.Properties) []target.Variant {
		return g.tiled.variantsOf([]Tile{b.Tile}, gemm.SizeOf(size), p)
	}
	t.Plan = t.Variants.Default()
	return t
}
