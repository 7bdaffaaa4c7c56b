package conformance

import (
	"slices"
	"strings"
	"testing"

	"warpstep/sim"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

func simulator(t *testing.T) device.Device {
	t.Helper()
	dev := sim.New(card.H100())
	t.Cleanup(func() { check(t, dev.Close()) })
	return dev
}

// TestKernels runs the very PTX that was recorded.
func TestKernels(t *testing.T) {
	for _, name := range files(t) {
		t.Run(name, func(t *testing.T) {
			r := loadRecording(t, name)
			if r.Digest != digest(t, name) {
				t.Fatal("the source has changed since it was recorded")
			}
			replay(t, r, r.PTX)
		})
	}
}

// TestKernelsCompiledHere expects the same results from another compiler's PTX.
func TestKernelsCompiledHere(t *testing.T) {
	for _, name := range files(t) {
		t.Run(name, func(t *testing.T) { replay(t, loadRecording(t, name), compiled(t, name)) })
	}
}

func replay(t *testing.T, r recording, text string) {
	t.Helper()
	dev := simulator(t)
	module := load(t, dev, text)
	for _, want := range r.Outcomes {
		t.Run(want.Name, func(t *testing.T) { compareOutcomes(t, runKernel(t, dev, module, want.Name), want, text != r.PTX) })
	}
}

// A failed assertion spoils a GPU's process, so it is not among the recordings.
func TestFailedAssertion(t *testing.T) {
	dev := simulator(t)
	zeros, err := dev.Alloc(device.Buffer{Name: "zeros", Bytes: 1024})
	check(t, err)
	check(t, dev.Fill(zeros, 0, 1024))
	in, out := encode([]uint64{uint64(zeros)}, 8), encode([]uint64{uint64(zeros) + 512}, 8)
	result, err := load(t, dev, loadRecording(t, "control").PTX).Launch(t.Context(),
		device.Launch{Kernel: "assertion", Grid: row(1), Block: row(threads), Args: [][]byte{in, out}})
	check(t, err)
	if !result.Stopped || len(result.Findings) != 1 {
		t.Fatalf("stopped %t, findings %v", result.Stopped, result.Findings)
	}
	if f := result.Findings[0]; !strings.Contains(f.Message, "t != 37 || in[t] != 0") || f.Thread == nil || f.Thread.Thread != 37 {
		t.Errorf("the finding should quote the assertion and name thread 37: %+v", f)
	}
}

// TestSimulatedArithmetic holds the executor, vector paths and all, to package
// alu, which TestArithmetic holds to the recording.
func TestSimulatedArithmetic(t *testing.T) {
	for i, b := range batches() {
		if testing.Short() && i%4 != 0 {
			continue
		}
		t.Run(b.names[0], func(t *testing.T) {
			dev, op := simulator(t), b.ops[0]
			columns := operands(inputs(op), b.recordedCases())
			try := func(name string, b batch) {
				t.Run(name, func(t *testing.T) { b.compare(t, columns, b.run(t, dev, columns), b.evaluate(columns)) })
			}
			plain := *b
			try("plain", plain)
			guarded, inPlace, constant := plain, plain, plain
			guarded.guarded, inPlace.inPlace = true, true
			try("guarded", guarded)
			if op.Result.Bits() == op.Sources[0].Bits() && op.Result.Bits() >= 16 && b.mnemonic != "lop3" {
				try("in place", inPlace)
			}
			if len(op.Sources) == 1 || b.mnemonic == "set" {
				return
			}
			for value, text := range constants(op.Sources[1]) {
				columns[1], constant.constant = slices.Repeat([]uint64{value}, len(columns[1])), text
				try(text, constant)
			}
		})
	}
}

// constants spells a few values of a type, if PTX has literals for it.
func constants(t ptx.Type) map[uint64]string {
	switch {
	case t == ptx.F32:
		return map[uint64]string{0xbf800001: "0fBF800001", 0x40200000: "2.5"}
	case t == ptx.F64:
		return map[uint64]string{0xbff0000000000001: "0dBFF0000000000001", 0x4004000000000000: "2.5"}
	case t.Float() || t == ptx.Pred:
		return nil
	}
	return map[uint64]string{0: "0", 2: "2", 33: "33", ones(t.Bits()) - 2: "-3"}
}
