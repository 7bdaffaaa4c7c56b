package gemm

import (
	"fmt"
	"math"
)

// deepestTile is the longest step along K that is tried.
const deepestTile = 128

// tiles looks for mistakes in a loop that goes through K a tile at a time.
func (q inquiry) tiles() cause {
	for tile := 1; tile < q.Size.K && tile <= deepestTile; tile++ {
		for _, test := range []func(tile int) cause{q.staleTile, q.stuckTile, q.betaEachTile} {
			if found := test(tile); found != (cause{}) {
				return found
			}
		}
	}
	return cause{}
}

// pairs reports whether the sums have so many terms, each with the given k of A and of B.
func (q inquiry) pairs(terms int, at func(k int) (ofA, ofB int)) bool {
	return q.all(func(w witness) bool {
		var sum, magnitude float64
		for k := range terms {
			ofA, ofB := at(k)
			sum, magnitude = sum+w.a[ofA]*w.b[ofB], magnitude+math.Abs(w.a[ofA]*w.b[ofB])
		}
		return q.near(q.summed(w), sum, magnitude)
	})
}

// staleTile looks for a last tile whose spare places still hold the tile before.
func (q inquiry) staleTile(tile int) cause {
	depth := q.Size.K
	if depth%tile == 0 || !q.pairs(depth-depth%tile+tile, func(k int) (int, int) {
		if k >= depth {
			k -= tile
		}
		return k, k
	}) {
		return cause{}
	}
	return cause{
		fmt.Sprintf("The last tile is partial (K = %d in tiles of %d), and the rest of it still holds the tile before, whose terms are added again.", depth, tile),
		"Where a tile reaches past K, store 0 instead of skipping the store: k < K ? A[row * K + k] : 0, and the same for B.",
	}
}

// stuckTile looks for an index that leaves out the tile's offset.
func (q inquiry) stuckTile(tile int) cause {
	for _, stuck := range []struct {
		matrices string
		at       func(k int) (int, int)
	}{
		{"A and B", func(k int) (int, int) { return k % tile, k % tile }},
		{"A", func(k int) (int, int) { return k % tile, k }},
		{"B", func(k int) (int, int) { return k, k % tile }},
	} {
		switch {
		case !q.pairs(q.Size.K, stuck.at):
		case tile == 1:
			return cause{"The loop never moves along " + stuck.matrices + ": every term uses k = 0.", "Put k in both indices: A[row * K + k] and B[k * N + col]."}
		default:
			return cause{
				fmt.Sprintf("The loop never moves along %s: every turn uses the first tile, k = 0 to %d.", stuck.matrices, tile-1),
				"Add the tile's offset t to both indices, as in A[row * K + t + tx] and B[(t + ty) * N + col], or advance both pointers each turn.",
			}
		}
	}
	return cause{}
}

// betaEachTile looks for C being scaled by beta at every turn.
func (q inquiry) betaEachTile(tile int) cause {
	if !q.Signature.Has(Beta) || !q.all(func(w witness) bool {
		value, magnitude := w.old, math.Abs(w.old)
		for k := range w.a {
			if k%tile == 0 {
				value, magnitude = q.beta*value, math.Abs(q.beta)*magnitude
			}
			term := q.Alpha * w.a[k] * w.b[k]
			value, magnitude = value+term, magnitude+math.Abs(term)
		}
		return math.Abs(w.got-value) <= math.Ldexp(magnitude*float64(q.Size.K), -q.Signature.Element(C).Precision())
	}) {
		return cause{}
	}
	return cause{"The kernel multiplies C by beta at every turn of the loop over K.", "Sum in a local variable, and store alpha * sum + beta * C[row * N + col] once, after the loop."}
}
