package report

import (
	"bytes"
	"testing"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/patterns"
	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/advice"
	"warpstep/sim/device"
	"warpstep/sim/prediction"
	"warpstep/sim/ptx"
)

func line(number int) ptx.Position { return ptx.Position{File: "k.cu", Line: number} }

// invented is a launch whose figures stay as they are when the model changes.
func invented(milliseconds float64) launch.Launch {
	return launch.Launch{
		Kernel: "copy", Grid: device.Dim3{X: 4, Y: 1, Z: 1}, Block: device.Dim3{X: 256, Y: 1, Z: 1}, Profile: new(access.Profile), Position: new(line(3)),
		Predicted: &prediction.Prediction{
			Card: "t4", Milliseconds: milliseconds, BoundBy: prediction.DRAM, Bottleneck: "It is memory-bound: DRAM is busy 90% of the time.",
			Units: []prediction.Utilization{{Unit: prediction.DRAM, Fraction: 0.9}, {Unit: prediction.SpecialFunctions, Fraction: 0.25}, {Unit: prediction.Issue, Fraction: 0.01}},
			Lines: []prediction.Line{
				{Position: line(1), Fraction: 0.7}, {Position: ptx.Position{File: "helper.h", Line: 1}, Fraction: 0.2},
				{Position: line(2), Fraction: 0.06}, {Position: line(3), Fraction: 0.04},
			},
			L1HitRate: new(0.5), L2HitRate: new(0.125), DRAMBytes: 3 << 20, Registers: 40, RegistersEstimated: true, Savings: []prediction.Saving{},
		},
	}
}

func inventedReport(launches ...launch.Launch) *launch.Report {
	sources := []target.Source{
		{Name: "k.cu", Text: "  float x = in[(blockIdx.x * blockDim.x + threadIdx.x) * stride + offset];\nout[i] = x; // \x1b[2J\ncopy<<<4, 256>>>();"},
		{Name: "helper.h", Text: "return expf(x);"},
	}
	t := &target.Target{Problem: patterns.Reduce, Sources: sources}
	return &launch.Report{Target: t, Name: "k.cu", Verdict: launch.Pass, Launches: launches}
}

func TestPredictedBesideMeasured(t *testing.T) {
	small, large := invented(0.02), invented(80)
	small.Advice = []advice.Advice{
		{Position: line(1), Message: "Coalesce it.", Unit: "sectors", SavedMilliseconds: 0.015},
		{Position: line(2), Message: "Widen it.", Unit: "sectors"},
		{Position: line(2), Message: "These stores write the same value."},
	}
	large.Predicted.RegistersEstimated, large.Predicted.L2HitRate = false, nil
	r := inventedReport(small)
	r.Card, r.Speed = "Tesla T4", &launch.Speed{Gigabytes: 250, Milliseconds: 0.0215}
	r.Forecast = &launch.Forecast{Size: problem.SizeOf(1 << 24), Launches: []launch.Launch{large}}
	var out bytes.Buffer
	requireGolden(t, &out, Run(&out, r))
}

func TestPredictedLaunchesOfAProgram(t *testing.T) {
	first, uncovered := invented(1), invented(0)
	first.Predicted.Card, first.Predicted.Validated = "h100", true
	uncovered.Kernel, uncovered.Predicted, uncovered.Unpredicted = "show", nil, "it calls printf"
	r := inventedReport(first, invented(2), uncovered)
	r.Program, r.Compiler = new(launch.Program), "nvcc"
	var out bytes.Buffer
	requireGolden(t, &out, Run(&out, r))
}
