package device

import (
	"slices"
	"strings"
	"testing"
)

func TestRefuse(t *testing.T) {
	one := Dim3{1, 1, 1}
	limits := Properties{
		MaxThreadsPerBlock: 1024, MaxBlock: Dim3{1024, 1024, 64}, MaxGrid: Dim3{1<<31 - 1, 65535, 65535},
		SharedBytesPerBlock: 48 << 10, MaxSharedBytesPerBlock: 227 << 10,
	}
	for _, c := range []struct {
		launch             Launch
		static, maxThreads int
		want               string
	}{
		{Launch{Grid: Dim3{1<<31 - 1, 65535, 1}, Block: Dim3{32, 32, 1}, SharedBytes: 179 << 10}, 48 << 10, 1024, ""},
		{Launch{Grid: Dim3{0, 4, 1}, Block: one}, 0, 0, "no blocks"},
		{Launch{Grid: one, Block: Dim3{4, -1, 1}}, 0, 0, "no threads"},
		{Launch{Grid: one, Block: Dim3{110, 110, 1}}, 0, 0, "12,100 threads, against a limit of 1,024"},
		{Launch{Grid: one, Block: Dim3{1 << 30, 1 << 30, 16}}, 0, 0, "outside the limit"},
		{Launch{Grid: one, Block: Dim3{1, 1, 65}}, 0, 0, "outside the limit"},
		{Launch{Grid: one, Block: Dim3{257, 1, 1}}, 0, 256, "this kernel allows 256"},
		{Launch{Grid: Dim3{1, 65536, 1}, Block: one}, 0, 0, "grid of 1×65536 is outside"},
		{Launch{Grid: one, Block: one}, 48<<10 + 4, 0, "49,156 bytes"},
		{Launch{Grid: one, Block: one, SharedBytes: 227 << 10}, 4, 0, "232,452 bytes"},
	} {
		f := limits.Refuse(c.launch, c.static, c.maxThreads)
		if (f == nil) != (c.want == "") || f != nil && !strings.Contains(f.Message, c.want) {
			t.Errorf("%v in %v: got %+v, want %q", c.launch.Block, c.launch.Grid, f, c.want)
		}
	}
}

func TestSampleBlocks(t *testing.T) {
	grid := Dim3{6, 4, 1}
	if got := SampleBlocks(grid, 4); !slices.Equal(got, []int{0, 5, 18, 23}) {
		t.Errorf("four blocks are %v, not the corners", got)
	}
	var smaller []int
	for n := 1; n < 30; n++ {
		sample := SampleBlocks(grid, n)
		if len(sample) != min(n, 24) || slices.ContainsFunc(smaller, func(block int) bool { return !slices.Contains(sample, block) }) {
			t.Errorf("%v does not follow from %v", sample, smaller)
		}
		smaller = sample
	}
}
