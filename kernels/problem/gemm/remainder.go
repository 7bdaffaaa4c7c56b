package gemm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"warpstep/kernels/problem"
	"warpstep/sim/arith"
	"warpstep/sim/finding"
)

// largestTile is the largest power of two that is tried as a tile's side.
const largestTile = 256

// period is a multiple of every tile that the kernel is likely to use.
func (r *experiments) period() int {
	block, period := r.Block, largestTile
	for multiple := period; multiple <= 8*largestTile; multiple += largestTile {
		if multiple%max(block.X, 1) == 0 && multiple%max(block.Y, 1) == 0 {
			return multiple
		}
	}
	return period
}

// shrink is a short side that leaves the same remainders.
func (r *experiments) shrink(side int) int {
	if side <= largestTile {
		return side
	}
	return min(side, (side-1)%r.period()+1)
}

// tiles lists the sides of tiles to try, smallest r. A block's tile of C
// is no narrower than the block.
func (r *experiments) tiles(ofC bool) []int {
	block := r.Block
	tiles := []int{max(block.X, 2), max(block.Y, 2)}
	for tile := 2; tile <= largestTile; tile *= 2 {
		if !ofC || tile >= min(block.X, block.Y) {
			tiles = append(tiles, tile)
		}
	}
	slices.Sort(tiles)
	return slices.Compact(tiles)
}

// remainder is a side that causes a finding by not being a multiple of a tile.
type remainder struct {
	side         problem.Role
	length, tile int // tile is 0 when it was not found
}

// blameRemainders looks for a finding's cause in sides that are not whole numbers
// of tiles. It pads all sides until the finding goes, then puts back each in turn.
func (r *experiments) blameRemainders(ctx context.Context, f *finding.Finding) bool {
	size, least := r.size, 0
	if r.FixedGrid {
		least = max(r.Grid.X*r.Block.X, r.Grid.Y*r.Block.Y)
	}
	pad := func(side int) int { return arith.Ceil(side, r.period()) * r.period() }
	padded := Size{M: pad(max(size.M, least)), N: pad(max(size.N, least)), K: r.period()}
	sides := []problem.Role{M, N, K}
	square := Sides(r.Signature) == 1
	if square {
		sides = []problem.Role{N}
	}
	// clean runs the padded problem, with one side set to the given length.
	clean := func(side problem.Role, length int) bool {
		tried := padded
		*map[problem.Role]*int{M: &tried.M, N: &tried.N, K: &tried.K}[side] = length
		if square {
			tried = Cube(length)
		}
		return r.lacks(ctx, tried, f.Kind)
	}
	// A finding that comes back when one padded side is the longest has another cause.
	for _, side := range sides {
		if !clean(side, max(padded.M, padded.N)+r.period()) {
			return false
		}
	}
	var guilty []remainder
	for _, side := range sides {
		length := size.Side(side)
		if side == K {
			length = r.shrink(length)
		}
		if clean(side, length) {
			continue
		}
		found := remainder{side: side, length: size.Side(side)}
		for _, tile := range r.tiles(side != K && f.Kind != finding.Misaligned) {
			// A fixed grid overhangs a shorter M or N too, so only K is also rounded down.
			below := length / tile * tile
			if below < length && clean(side, below+tile) && (side != K || below == 0 || clean(side, below)) {
				found.tile = tile
				break
			}
		}
		guilty = append(guilty, found)
	}
	if len(guilty) == 0 || ctx.Err() != nil {
		return false
	}
	wordRemainders(f, guilty, square)
	return true
}

func wordRemainders(f *finding.Finding, guilty []remainder, square bool) {
	var facts []string
	overhangs, deep := false, square
	for _, g := range guilty {
		overhangs, deep = overhangs || g.side != K, deep || g.side == K
		switch {
		case g.tile == 0:
			facts = append(facts, fmt.Sprintf("%s is only %d", g.side, g.length))
		case f.Kind == finding.Misaligned:
			facts = append(facts, fmt.Sprintf("%s = %d is no multiple of %d", g.side, g.length, g.tile))
		default:
			facts = append(facts, fmt.Sprintf("%s leaves a remainder of %d (%d in tiles of %d)", g.side, g.length%g.tile, g.length, g.tile))
		}
	}
	f.Message += " It happens because " + strings.Join(facts, ", and ")
	switch {
	case f.Kind == finding.Misaligned:
		f.Message += ", so not every row starts on such a boundary."
	case overhangs:
		f.Message += ": the grid overhangs C."
	default:
		f.Message += ": the last tile reaches past the end of K."
	}
	if f.Kind != finding.OutOfBounds {
		return
	}
	var fixes []string
	if overhangs {
		fixes = append(fixes, "A guard is missing or too lax: touch A, B and C only if (row < M && col < N).")
	}
	if deep {
		fixes = append(fixes, "Where a tile reaches past K, load 0 instead: k < K ? A[row * K + k] : 0, and the same for B.")
	}
	f.Fix = strings.Join(fixes, " ")
}
