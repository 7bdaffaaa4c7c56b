package run_test

import (
	"testing"

	"warpstep/kernels/builtin"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/sim/card"
)

func TestAccuracyIsThatOfTheType(t *testing.T) {
	m, err := run.Open(launch.Sim, card.H100())
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	// A type with p bits rounds by up to 2^-p, and a long sum adds some more.
	for name, unit := range map[string]float64{"wmma": 0x1p-11, "coalesced": 0x1p-24, "split-fp32": 0x1p-24, "bank-padded": 0x1p-53} {
		kernel, _ := builtin.Lookup(name)
		got, err := m.Accuracy(t.Context(), kernel, gemm.Size{M: 16, N: 24, K: 128}.Generic())
		if err != nil || !(got.Error > unit/4 && got.Error < 8*unit) {
			t.Errorf("%s has the error %g, want about %g: %v", name, got.Error, unit, err)
		}
	}
}
