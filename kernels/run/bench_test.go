package run

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"testing"

	"warpstep/kernels/builtin"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/device"
)

func TestBench(t *testing.T) {
	targets, sizes := []*target.Target{lookUp("coalesced"), lookUp("wmma")}, []problem.Size{problem.SizeOf(300, 200, 100)}
	if _, err := openOn(t, launch.Sim).Bench(t.Context(), targets, sizes, nil); !errors.Is(err, launch.ErrNoGPU) {
		t.Errorf("the simulator gave %v", err)
	}
	t.Run("gpu", func(t *testing.T) {
		b, err := openOn(t, launch.GPU).Bench(t.Context(), targets, sizes, nil)
		must(t, err)
		for _, kernel := range targets {
			if speed, _ := b.Find(kernel.Name, sizes[0]); !speed.Verified || speed.TFLOPS <= 0 || (speed.CublasTFLOPS > 0) != (b.CUBLAS != "") {
				t.Errorf("%+v", b)
			}
		}
	})
}

// patternKernels are those of the problems other than the matrix multiply.
func patternKernels() (targets []*target.Target) {
	for _, g := range builtin.All() {
		if g.Problem != gemm.Problem {
			targets = append(targets, g.Target())
		}
	}
	return targets
}

func TestBenchOfEveryProblem(t *testing.T) {
	test := func(t *testing.T, m *Machine) {
		t.Helper()
		var subjects []Subject
		for _, kernel := range patternKernels() {
			subjects = append(subjects, Subject{Target: kernel, Sizes: kernel.Problem.Cases[:2]})
		}
		b, err := m.BenchSubjects(t.Context(), subjects, nil)
		must(t, err)
		for _, s := range subjects {
			for _, size := range s.Sizes {
				speed, _ := b.Find(s.Name, size)
				if hasFLOPs := s.Problem.FLOPs > 0; !speed.Verified || speed.Problem != s.Problem.Name || (speed.TFLOPS > 0) != hasFLOPs || (speed.Gigabytes > 0) == hasFLOPs {
					t.Errorf("%s at %v: %+v", s.Name, size, speed)
				}
			}
		}
		if len(b.Means) != len(subjects) || b.CUBLAS != "" || b.Notes != nil {
			t.Errorf("means %+v, cuBLAS %q, notes %q", b.Means, b.CUBLAS, b.Notes)
		}
	}
	t.Run("scripted", func(t *testing.T) { test(t, scripted(t, nil)) })
	t.Run("gpu", func(t *testing.T) { test(t, openOn(t, launch.GPU)) })
}

func TestAResultHasItsRateAndOnlyGEMMsHasBeta(t *testing.T) {
	b, err := scripted(t, nil).Bench(t.Context(), []*target.Target{lookUp("naive"), lookUp("transpose-direct")}, []problem.Size{problem.SizeOf(50)}, nil)
	must(t, err)
	text, err := json.Marshal(b.Results)
	must(t, err)
	var got []map[string]any
	must(t, json.Unmarshal(text, &got))
	for i, want := range []map[string]any{
		{"problem": "gemm", "kernel": "naive", "size": "50x50x50", "verified": true, "milliseconds": 1.0, "beta": -0.5},
		{"problem": "transpose", "kernel": "transpose-direct", "size": "50x50", "verified": true, "milliseconds": 1.0, "beta": nil},
	} {
		for field, value := range want {
			if got[i][field] != value {
				t.Errorf("%s of %s is %v, not %v", field, want["kernel"], got[i][field], value)
			}
		}
	}
	if rate := b.Results[1].Gigabytes; math.Abs(rate-0.02) > 1e-9 { // two arrays of 10,000 bytes in a millisecond
		t.Errorf("%v GB/s", rate)
	}
}

// A trace leaves out the inputs of a kernel that the catalogue does not mark as data-dependent.
func TestTheCatalogueMarksDataDependentKernels(t *testing.T) {
	for _, kernel := range patternKernels() {
		accesses := func(of target.Target) []access.Access {
			trace, err := openOn(t, launch.Sim).Trace(t.Context(), &of, of.Problem.Cases[0], device.Window{Steps: 64})
			must(t, err)
			return trace.Warps[0].Accesses
		}
		withInputs := *kernel
		withInputs.DataDependent = true
		if !slices.EqualFunc(accesses(*kernel), accesses(withInputs), func(a, b access.Access) bool { return a.Mask == b.Mask && a.Addr == b.Addr }) {
			t.Errorf("%s's accesses depend on its inputs", kernel.Name)
		}
	}
}
