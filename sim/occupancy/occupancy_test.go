package occupancy

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"warpstep/sim/card"
)

func TestAgreesWithNVIDIAsCalculator(t *testing.T) {
	file, err := os.ReadFile("testdata/calculator.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(file)), "\n")[1:] {
		p := card.H100().Properties
		var b Block
		var want int
		if _, err := fmt.Sscan(line, &p.Major, &p.MaxThreadsPerSM, &p.MaxBlocksPerSM, &p.SharedBytesPerSM,
			&p.ReservedSharedBytes, &b.Threads, &b.Registers, &b.SharedBytes, &want); err != nil {
			t.Fatal(err)
		}
		if got := Of(p, b).Blocks; got != want {
			t.Errorf("%s: got %d blocks", line, got)
		}
	}
}

func TestNamesWhatRunsOut(t *testing.T) {
	for _, c := range []struct {
		block     Block
		fraction  float64
		limitedBy []Resource
	}{
		{Block{1024, 32, 8192}, 1, []Resource{Warps, Registers}},
		{Block{1024, 0, 8192}, 1, []Resource{Warps}},
		{Block{256, 128, 0}, 0.25, []Resource{Registers}},
		{Block{128, 32, 100 << 10}, 0.125, []Resource{SharedMemory}},
		{Block{32, 32, 0}, 0.5, []Resource{Blocks}},
		{Block{2048, 0, 0}, 0, []Resource{Warps}},
		{Block{32, 0, 228 << 10}, 0, []Resource{SharedMemory}},
	} {
		got := Of(card.H100().Properties, c.block)
		if got.Fraction() != c.fraction || !slices.Equal(got.LimitedBy, c.limitedBy) || got.RegistersKnown != (c.block.Registers > 0) {
			t.Errorf("%+v: got %+v", c.block, got)
		}
	}
}
