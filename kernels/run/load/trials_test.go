package load

import (
	"fmt"
	"strings"
	"testing"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem/gemm"
)

func findRightConvention(t *testing.T, kernel string, lenient bool, size gemm.Size) *launch.Report {
	t.Helper()
	return simulate(t, load(t, Request{Path: "testdata/trials.cu", Kernel: kernel, Lenient: lenient}), size)
}

func TestVerdictsThatTakeATrial(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	oblong := gemm.Size{M: 32, N: 48, K: 64}
	for _, c := range []struct {
		kernel  string
		lenient bool
		size    gemm.Size
		verdict launch.Verdict
		says    string // in the roles, a note or the first finding
	}{
		{"gridStride", false, gemm.Size{M: 50, N: 37, K: 21}, launch.Pass, "A,B,C,M,K,N"},
		{"backwards", false, oblong, launch.Pass, "C,B,A,M,N,K"},
		{"byColumns", true, oblong, launch.Pass, "column-major"},
		{"byColumns", false, oblong, launch.Fail, "column-major"},
		{"asInBLAS", true, oblong, launch.Pass, "column-major"},
		{"commuted", true, gemm.Cube(32), launch.Fail, "B·A"},
		{"tf32", true, oblong, launch.Pass, "TF32's precision"},
		{"tf32", false, oblong, launch.Fail, "multiply without them"},
		{"shortestPath", true, gemm.Cube(32), launch.Unknown, "--args"},
		{"unguardedAdd", true, gemm.Cube(1000), launch.Fail, "which has 1,000 elements"},
		{"unguardedAdd", true, gemm.Cube(512), launch.Unknown, ""},
		{"swappedGrid", true, oblong, launch.Fail, "right with 3×2"},
		{"noBlock", true, gemm.Cube(32), launch.Fail, "never uses blockIdx.x, so"},
		{"oneTooMany", true, gemm.Cube(32), launch.Fail, "k < K, not k <= K"},
		{"noStore", true, gemm.Cube(32), launch.Fail, "testdata/trials.cu:38"},
		{"staged<double, 8>", true, gemm.Cube(8), launch.Unknown, ""},
	} {
		t.Run(c.kernel, func(t *testing.T) {
			report := findRightConvention(t, c.kernel, c.lenient, c.size)
			said := fmt.Sprint(report.Args, report.Notes)
			if len(report.Findings) > 0 {
				f := report.Findings[0]
				said += fmt.Sprintf("%s:%d %s %s", f.File, f.Line, f.Message, f.Fix)
			}
			if report.Verdict != c.verdict || !strings.Contains(said, c.says) {
				t.Errorf("got %s, %s", report.Verdict, said)
			}
		})
	}
}

func TestAdviceFitsTheSource(t *testing.T) {
	for kernel, want := range map[string]string{"transpose": "declare tile[32][33]", "downColumns": "Swap threadIdx.x", "shuffled": "Stage the data"} {
		advice := findRightConvention(t, kernel, true, gemm.Cube(32)).Launches[0].Advice
		if len(advice) != 1 || !strings.Contains(advice[0].Message, want) {
			t.Errorf("%s: got %+v, want %q", kernel, advice, want)
		}
	}
}

func TestALayoutThatSizesCannotTellIsAskedFor(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	for kernel, roles := range map[string][2]string{"squareByColumns": {"B,A,C,N", "A,B,C,N"}, "fixedByColumns": {"B,A,C", "A,B,C"}} {
		req := Request{Path: "testdata/columns.cu", Kernel: kernel, Lenient: true}
		load(t, Request{Path: req.Path, Kernel: kernel}) // an assignment has said that they are row-major
		if _, err := File(t.Context(), req); err == nil || !strings.Contains(err.Error(), "--args "+roles[0]+"   if they are column-major") {
			t.Errorf("%s: got %v", kernel, err)
		}
		for i, want := range []launch.Verdict{launch.Pass, launch.Fail} {
			req.Args = roles[i]
			if got := simulate(t, load(t, req), gemm.Size{}).Verdict; got != want {
				t.Errorf("%s with --args %s: got %s", kernel, req.Args, got)
			}
		}
	}
}

func TestNoKernelFailsOnAGuess(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	var unsized gemm.Size
	for _, c := range []struct {
		kernel  string
		size    gemm.Size
		verdict launch.Verdict
		says    string // in a note or a finding
	}{
		{"layer", gemm.Cube(32), launch.Unknown, "give them with --args A,B,C,M,N,K"},
		{"matmul_relu", gemm.Cube(32), launch.Unknown, "--args"},
		{"matmul_tiles", gemm.Cube(32), launch.Unknown, "Say what they are with --args"},
		{"pitched", gemm.Cube(32), launch.Pass, "Only a square size was tested, since the kernel gets N for each of its sizes"},
		{"squareResult", gemm.Size{M: 20, N: 20, K: 7}, launch.Pass, ""},
		{"squareResult", unsized, launch.Pass, "right only where M equals N"},
		{"squareB", gemm.Size{M: 7, N: 20, K: 20}, launch.Pass, ""},
		{"blur", gemm.Cube(32), launch.Unknown, "Say what they are with --args"},
		{"million", unsized, launch.Unknown, "A larger --size"},
		{"matmul_fixedWidth", gemm.Cube(32), launch.Unknown, "--args"},
		{"matmul_each", gemm.Cube(16), launch.Unknown, "Say what they are with --args"},
		{"unguardedCopy", gemm.Cube(20), launch.Fail, "past the end"},
		{"guardsWithN", unsized, launch.Fail, "a square size would hide its mistake"},
		{"unguarded", gemm.Cube(20), launch.Fail, "the grid overhangs C"},
		{"negates", gemm.Cube(32), launch.Fail, "All of C is wrong"},
	} {
		t.Run(c.kernel, func(t *testing.T) {
			report := simulate(t, load(t, Request{Path: "testdata/guesses.cu", Kernel: c.kernel, Size: c.size.Generic(), Lenient: true}), c.size)
			if said := fmt.Sprint(report.Notes, report.Findings); report.Verdict != c.verdict || !strings.Contains(said, c.says) {
				t.Errorf("got %s as %s: %s", report.Verdict, report.Args, said)
			}
		})
	}
}

func TestArraysFollowTheFilesOwnN(t *testing.T) {
	report := simulate(t, load(t, Request{Path: "testdata/guesses.cu", Kernel: "ownLength", Lenient: true}), gemm.Size{})
	if report.Guessed || report.Launches[0].Counters.GlobalStoreSectors != 70000/8 {
		t.Errorf("got %v, %+v", report.Notes, report.Launches[0].Counters)
	}
}
