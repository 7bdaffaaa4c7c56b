package report

import (
	"bytes"
	"errors"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/golden"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/kernels/run/page"
	"warpstep/kernels/run/tuning"
)

func requireGolden(t *testing.T, out *bytes.Buffer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(out.Bytes()) {
		if ansi.StringWidth(string(line)) > page.Width {
			t.Errorf("too wide: %q", line)
		}
	}
	golden.RequireEqual(t, ansi.Strip(out.String()))
}

var oneSize = &run.Benchmark{Device: "Card", Date: "2000-01-02", Results: []run.Result{
	{Speed: launch.Speed{Kernel: "half", Size: gemm.Cube(8).Generic(), TFLOPS: 25, CublasTFLOPS: 50, Milliseconds: 1.5, Spread: 0.01, Error: 2e-8, CublasError: 3e-8, Verified: true}},
	{Speed: launch.Speed{Kernel: "=a/long/path/to/alone.cu", Size: gemm.Cube(8).Generic(), TFLOPS: 712.3, Milliseconds: 0.01234, Verified: true}},
	{Speed: launch.Speed{Kernel: "broken", Size: gemm.Cube(8).Generic(), Mistake: "All of C is wrong."}},
}}

func TestBenchAtOneSize(t *testing.T) {
	var out bytes.Buffer
	requireGolden(t, &out, Bench(&out, oneSize))
}

func TestBenchAtSeveralSizes(t *testing.T) {
	var out bytes.Buffer
	requireGolden(t, &out, Bench(&out, &run.Benchmark{Device: "Card", Date: "2000-01-02", Results: []run.Result{
		{Speed: launch.Speed{Kernel: "k", Size: gemm.Size{M: 4095, N: 4097, K: 4093}.Generic(), Variant: "64x64x16", TFLOPS: 10, CublasTFLOPS: 20, Milliseconds: 2, Verified: true}},
		{Speed: launch.Speed{Kernel: "k", Size: gemm.Cube(8).Generic(), Variant: "64x128x16/128", Tuned: true, TFLOPS: 40, CublasTFLOPS: 20, Milliseconds: 0.00412, Verified: true}},
	}, Means: []run.Mean{{Kernel: "k", Sizes: 2, TFLOPS: 20, Ratio: 1}}}))
}

func TestBenchCSV(t *testing.T) { golden.RequireEqual(t, BenchCSV(oneSize)) }

func TestTuning(t *testing.T) {
	var out bytes.Buffer
	text := Tuning{W: &out}
	first, best := launch.Speed{Variant: "64x128x16", TFLOPS: 40, Verified: true}, launch.Speed{Variant: "64x64x32w8/128", TFLOPS: 50, CublasTFLOPS: 45, Milliseconds: 1, Verified: true}
	requireGolden(t, &out, errors.Join(
		text.Begin("k", gemm.Cube(8).Generic(), "Card", "Four are legal."),
		text.Trial(first),
		text.Trial(launch.Speed{Variant: "1x1x1", Mistake: "All of C is wrong."}),
		text.Trial(best),
		text.Trial(launch.Speed{Variant: "32x32x32", TFLOPS: 21, Spread: 0.02, Verified: true}),
		text.End(&run.Search{Final: []launch.Speed{first, best}, Winner: &best}),
		Winners(&out, "Remembered", []*tuning.Winner{{Card: "Card", Kernel: "k", Size: gemm.Cube(8).Generic(), Variant: best.Variant, TFLOPS: 50, Date: "2000-01-02"}}),
	))
}

var threeProblems = &run.Benchmark{Device: "Card", Date: "2000-01-02", Results: []run.Result{
	{Speed: launch.Speed{Problem: "softmax", Kernel: "softmax-thread-per-row", Size: problem.SizeOf(8, 8), Gigabytes: 531, Milliseconds: 0.506, Verified: true}},
	{Speed: launch.Speed{Problem: "conv2d", Kernel: "mine.cu", Size: problem.SizeOf(8, 8, 8), TFLOPS: 2, Milliseconds: 3, Verified: true}},
	{Speed: launch.Speed{Problem: "gemm", Kernel: "naive", Size: problem.SizeOf(8, 8, 8), TFLOPS: 1, CublasTFLOPS: 4, Milliseconds: 6, Verified: true}, Beta: new(-0.5)},
}}

func TestBenchOfSeveralProblems(t *testing.T) {
	var out bytes.Buffer
	requireGolden(t, &out, Bench(&out, threeProblems))
}

func TestBenchCSVOfSeveralProblems(t *testing.T) { golden.RequireEqual(t, BenchCSV(threeProblems)) }
