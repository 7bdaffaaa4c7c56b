package card

import (
	"math"
	"strings"
	"testing"

	"warpstep/sim/device"
)

func TestPeaksAgreeWithDatasheets(t *testing.T) {
	h200, err := Named("H200")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		card                Profile
		tflops, tbPerSecond float64
	}{
		{H100(), 67, 3.35},
		{h200, 67, 4.8},
		{For(device.Properties{Name: "T4", Major: 7, Minor: 5, SMs: 40, ClockKHz: 1_590_000, MemoryClockKHz: 5_001_000, MemoryBusBits: 256}), 8.1, 0.32},
		{For(device.Properties{Name: "A100", Major: 8, SMs: 108, ClockKHz: 1_410_000, MemoryClockKHz: 1_215_000, MemoryBusBits: 5120}), 19.5, 1.555},
		{For(device.Properties{Name: "RTX 4090", Major: 8, Minor: 9, SMs: 128, ClockKHz: 2_520_000, MemoryClockKHz: 10_501_000, MemoryBusBits: 384}), 82.6, 1.008},
	} {
		tflops, tbPerSecond := c.card.PeakFLOPS()/1e12, c.card.PeakBandwidth()/1e12
		if math.Abs(tflops/c.tflops-1) > 0.01 || math.Abs(tbPerSecond/c.tbPerSecond-1) > 0.01 {
			t.Errorf("%s: %.1f TFLOP/s and %.3f TB/s, want %v and %v", c.card.Name, tflops, tbPerSecond, c.tflops, c.tbPerSecond)
		}
	}
}

func TestAnUnknownNameListsTheCards(t *testing.T) {
	const want = "h100, h200"
	if _, err := Named("z80"); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
