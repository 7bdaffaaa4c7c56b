package panels

import (
	"slices"
	"testing"

	"warpstep/kernels/problem/gemm"
)

var primes = gemm.Size{M: 67, N: 101, K: 53}

func TestEachBlockReachesItsRowOrColumnOnce(t *testing.T) {
	for _, ranks := range []int{1, 2, 4, 6, 7, 12} {
		e, err := Simulated(t.Context(), primes, ranks)
		if err != nil {
			t.Fatal(ranks, err)
		}
		bytes := 0
		for _, sent := range e.Transfers {
			bytes += sent.Bytes
			p := sent.Panel
			held := slices.ContainsFunc(e.Owned, func(b Block) bool {
				return b.Matrix == p.Matrix && b.Owner == sent.From && b.Row <= p.Row && p.Row+p.Rows <= b.Row+b.Rows &&
					b.Column <= p.Column && p.Column+p.Columns <= b.Column+b.Columns
			})
			if !held || sent.Bytes != 8*p.Rows*p.Columns {
				t.Errorf("on %d ranks: %+v", ranks, sent)
			}
		}
		if want := 8 * primes.K * (primes.M*(e.Grid.Columns-1) + primes.N*(e.Grid.Rows-1)); bytes != want {
			t.Errorf("%d ranks sent %d bytes, want %d", ranks, bytes, want)
		}
	}
}

func TestRefusesRanksWithoutBlocks(t *testing.T) {
	for _, ranks := range []int{0, 9, 1000} {
		if _, err := Simulated(t.Context(), gemm.Cube(2), ranks); err == nil {
			t.Errorf("%d ranks are taken", ranks)
		}
	}
}
