package infer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/sim/device"
)

// Limits on the search for sizes that are compiled in.
const (
	largestCompiledSide = 4096
	compiledSides       = 12 // how many of the largest constants are tried
)

// findSize deals with a kernel that is told no size, having its own in macros.
// N and K are the constants under which block 0 has a product's shape.
func (tr *trials) findSize(ctx context.Context, candidates []problem.Signature) error {
	given := tr.asked != gemm.Size{}
	sides := slices.DeleteFunc(slices.Sorted(maps.Values(tr.Constants)), func(side int) bool { return side < 1 || side > largestCompiledSide })
	if given {
		sides = slices.Sorted(slices.Values(append(sides, tr.asked.N, tr.asked.K)))
	}
	slices.Reverse(sides)
	sides = slices.Compact(sides)
	sides = append(sides[:min(len(sides), compiledSides):min(len(sides), compiledSides)], 1)

	room := gemm.Cube(min(2*max(sides[0], trialRoom.M), 2*largestCompiledSide))
	window := device.Window{Steps: min(2*sides[0]+trialSteps, 2*largestCompiledSide+trialSteps)}
	best, multiplies, byColumns, size := -1.0, false, false, tr.asked
	for _, candidate := range candidates {
		f, err := tr.footprint(ctx, candidate, gemm.Cube(room.M/2), room, window)
		if err != nil {
			return err
		}
		nearest, score := f.nearest(sides)
		if multiplies = multiplies || f.multiplies(nearest); score > best {
			tr.Signature, size, best = candidate, nearest, score
		}
		if best == 1 {
			byColumns = f.fit(size).byColumns
			break
		}
	}
	if !tr.Given {
		tr.Doubt = tr.doubt(best == 1)
	}
	switch {
	case !multiplies && !tr.Given && !productName.MatchString(tr.Kernel):
		tr.noProduct()
	case byColumns && tr.Lenient && !tr.Given:
		return tr.ambiguousLayout()
	case given && (best < 1 || size.N == tr.asked.N && size.K == tr.asked.K):
	case given:
		return fmt.Errorf("%s has N = %d and K = %d compiled in, so it cannot run at %v", tr.Kernel, size.N, size.K, tr.asked)
	case best < 0.7:
		return tr.unknownSize()
	default:
		return tr.findRows(ctx, size, sides, room, window)
	}
	return nil
}

func (tr *trials) unknownSize() error {
	return fmt.Errorf("%s takes no sizes, and those that are compiled into it are unclear: give them with --size MxNxK", tr.Kernel)
}

// nearest finds the N and K under which the footprint fits best.
func (f footprint) nearest(sides []int) (size gemm.Size, best float64) {
	best = -1
	for _, columns := range sides {
		for _, depth := range sides {
			tried := gemm.Size{M: columns, N: columns, K: depth}
			if score := f.fit(tried).score(); score > best {
				size, best = tried, score
			}
			if best == 1 {
				return size, best
			}
		}
	}
	return size, best
}

// findRows finds M, which only a guard or the grid can show. It is the constant
// nearest to where the stores end, in the tallest grid whose last block stores
// anything. They may end elsewhere, since the grid may be the mistake.
func (tr *trials) findRows(ctx context.Context, size gemm.Size, sides []int, room gemm.Size, window device.Window) error {
	window.Block = -1
	for _, height := range append([]int{room.M}, sides...) {
		size.M = height
		f, err := tr.footprint(ctx, tr.Signature, size, room, window)
		if err != nil {
			return err
		}
		if len(f.c) == 0 {
			continue
		}
		rows := int(slices.Max(f.c))/size.N + 1
		size.M = slices.MinFunc(sides, func(a, b int) int { return max(a-rows, rows-a) - max(b-rows, rows-b) })
		if rows >= room.M { // nothing limits the rows, so any number of them will do
			size.M = size.N
		}
		tr.compiledIn = size
		return nil
	}
	return tr.unknownSize()
}
