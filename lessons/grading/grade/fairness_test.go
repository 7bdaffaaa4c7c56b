package grade

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/problem"
	"warpstep/lessons/grading/assignment"
)

// plain is right under any launch. Its lanes walk down columns, and share nothing.
const plain = `#include <cuda_fp16.h>
// launch: grid(ceil(M, 4), N) block(4)
__global__ void plain(int M, int N, int K, $out alpha, const $in *A, const $in *B, $out beta, $out *C) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < M; i += gridDim.x * blockDim.x)
    for (int j = blockIdx.y * blockDim.y + threadIdx.y; j < N; j += gridDim.y * blockDim.y) {
      $out dot = 0;
      for (int k = 0; k < K; k++) dot += ($out)A[i * K + k] * ($out)B[k * N + j];
      C[i * N + j] = alpha * dot + beta * C[i * N + j];
    }
}
`

// withoutTechnique is the best right kernel at hand that lacks what an assignment is about.
func withoutTechnique(t *testing.T, a *assignment.Assignment) string {
	t.Helper()
	f, source := a.Functions[0], edited(t, plain, "4), N) block(4)", "32), N) block(32)")
	switch a.Name {
	case "naive", "bug-1":
		source = plain
	case "bug-5":
		source = lookUp(t, "register-tiled").Files["solution.cu"]
	case "register-tiled", "mma":
		source = a.Files[a.Wrong[0]]
	case "dynamic-tile":
		source = edited(t, a.Files["solution.cu"], "extern __shared__ float2 pairs[]", "__shared__ float2 pairs[1024]")
	case "pipelined":
		source = edited(t, a.Files["solution.cu"], "k0 + 8, left);", "k0 + 8, left); __pipeline_wait_prior(0);")
	case "cluster":
		source = edited(t, source, "*A, ", "*A, int, ", "*B, ", "*B, int, ", "*C)", "*C, int)")
	case "split-fp32", "wgmma":
		source += "void gemm(int M, int N, int K, $out alpha, const $in *A, const $in *B, $out beta, $out *C) { plain<<<dim3(8, N), 32>>>(M, N, K, alpha, A, B, beta, C); }"
	}
	return strings.NewReplacer("$in", f.Inputs, "$out", strings.Replace(f.Inputs, "half", "float", 1)).Replace(source)
}

var kernelBody = regexp.MustCompile(`(?s)__global__ void .*?\) \{(.*?)\n\}`)

// inOneBlock has the first block do the work of each, while the rest idle.
func inOneBlock(source string) string {
	body := kernelBody.FindStringSubmatch(source)[1]
	return strings.Replace(source, body, `
  if (blockIdx.x + blockIdx.y > 0) return;
  for (uint3 at = {}; at.y < gridDim.y; at.y++)
    for (at.x = 0; at.x < gridDim.x; at.x++) {
      [&] {`+strings.ReplaceAll(body, "blockIdx", "at")+`
      }();
      __syncthreads();
    }`, 1)
}

// measuredOnly is a built-in assignment with only its measured case, made smaller. Of the capstone, it is the kernel's part.
func measuredOnly(t *testing.T, name string) *assignment.Assignment {
	t.Helper()
	a := lookUp(t, name)
	c := a.Cases[slices.IndexFunc(a.Cases, func(c assignment.Case) bool { return c.Name == "large" || c.Name == "kernel" })]
	if c.Size = problem.SizeOf(256, 128, 64); a.MeasuresTime(c) { // a time needs more blocks to tell them from one
		c.Size = problem.SizeOf(256, 256, 32)
	}
	a.Cases, a.Functions = []assignment.Case{c}, []assignment.Function{a.Function(c.Function)}
	a.Rubric = slices.DeleteFunc(a.Rubric, func(row assignment.Item) bool { return !slices.Contains(row.Cases, c.Name) })
	for i := range a.Rubric {
		a.Rubric[i].Cases = []string{c.Name}
	}
	return a
}

// Package author's tests show that the solutions get full marks.
func TestMarksAreInOrder(t *testing.T) {
	for _, name := range assignment.Names() {
		if lookUp(t, name).Problem().Name == name { // those have a corpus of their own
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := measuredOnly(t, name)
			g, solution := grader(t, a), a.Files["solution.cu"]
			if name == "cluster" { // the rest needs MPI
				solution = "const int TILE = 16;\n" + solution[strings.Index(solution, "// launch:"):strings.Index(solution, "// upload")]
			}
			percent := func(source string, right bool) int {
				result, err := g.Grade(t.Context(), Text(a.File, source))
				if err != nil || result.Status != Graded || right != (result.FirstFault() == nil) {
					t.Fatal(err, result.Text())
				}
				return 100 * result.Points / result.MaxPoints
			}
			body := kernelBody.FindStringSubmatch(solution)[1]
			nearMiss := percent(edited(t, solution, body, "beta = 1;"+body), false)
			without, oneBlock := percent(withoutTechnique(t, a), true), percent(inOneBlock(solution), true)
			if nearMiss > 50 || nearMiss <= max(without, oneBlock) || without == 0 {
				t.Errorf("a near miss gets %d%%, a right kernel without the technique %d%%, and one block %d%%", nearMiss, without, oneBlock)
			}
		})
	}
}

func TestWhatIsANearMiss(t *testing.T) {
	const lastBarrier, product = "b[t][x];\n    __syncthreads();", "for (int t = 0; t < T; t++) dot"
	for name, c := range map[string]struct {
		edits  []string
		points int
		text   string
	}{
		"a missing barrier":       {[]string{lastBarrier, "b[t][x];"}, 50, "60/60 Tiles are reused"},
		"an overrun":              {[]string{"i < M && k + x < K ? A[i * K + k + x] : 0", "A[i * K + k + x + 1]"}, 50, "60/60 Tiles are reused"},
		"a race on the same tile": {[]string{lastBarrier, "b[t][x];", "B[(k + y) * N", "B[y * N"}, 0, "leave much of the input unread"},
		"half of the products":    {[]string{product, "for (int t = 0; t < T / 2; t++) dot"}, 0, "much less arithmetic"},
		"half of the results":     {[]string{lastBarrier, "b[t][x];", "if (i < M && j < N)", "if (i < M / 2 || dot == 1e30f)"}, 0, "much of the output unwritten"},
		"no known cause":          {[]string{"alpha * dot", "alpha * sinf(dot)"}, 0, "a small mistake that warpstep can name"},
		"lost precision":          {[]string{"a[y][t] *", "__int_as_float(__float_as_int(a[y][t]) & ~0x1fff) *", "* b[t][x]", "* __int_as_float(__float_as_int(b[t][x]) & ~0x1fff)"}, 0, "Precision is lost"},
		"one lane computes": {[]string{product + " += a[y][t] * b[t][x];", `__shared__ float sums[T][T];
    for (int e = 0; e < T * T && x + y == 0; e++) { float s = 0; for (int t = 0; t < T; t++) s += a[e / T][t] * b[t][e % T]; sums[e / T][e % T] = s; }
    __syncthreads(); dot += sums[y][x];`}, 33, "0/2 Threads fill their warps"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := gradeOf(t, measuredOnly(t, "smem-tiled"), edited(t, tiled(t), c.edits...))
			if g.Points != c.points || !strings.Contains(strings.Join(strings.Fields(g.Text()), " "), c.text) {
				t.Errorf("want %d and %q:\n%s", c.points, c.text, g.Text())
			}
		})
	}
}

func TestTheStarterEarnsNothing(t *testing.T) {
	t.Parallel()
	a := measuredOnly(t, "coalesced")
	starter := "// Ann's\n" + a.Files[a.Starter]
	if g := gradeOf(t, a, starter); g.Points != 0 || !strings.Contains(g.Text(), "✗ -45     Unchanged starter") {
		t.Error(g.Text())
	}
	if g := gradeOf(t, a, edited(t, starter, "shared(0)", "shared(4)")); g.Points != 45 {
		t.Error(g.Text())
	}
}

func TestVersion1MeasuresNoNearMiss(t *testing.T) {
	t.Parallel()
	a := measuredOnly(t, "smem-tiled")
	a.Version = 1
	if g := gradeOf(t, a, edited(t, tiled(t), "beta * C", "C")); g.Points != 0 {
		t.Error(g.Text())
	}
}

func TestARaceEarnsNothingForOmittedAtomics(t *testing.T) {
	t.Parallel()
	a := reduction(t, "at_most = 1000", "global-atomics", "barriers")
	a.Version = 2
	if g := gradeOf(t, a, edited(t, blockSums, "atomicAdd(out, total)", "*out = total")); g.Items[0].Points != 0 || !g.Items[1].Full() {
		t.Error(g.Text())
	}
}

func TestOverlapIsNotFaked(t *testing.T) {
	const started, wait = "k0 + 8, left);", " __pipeline_wait_prior(0);"
	for name, edits := range map[string][]string{
		"a token multiply-add": {started, started + " dot[0][0] += a[now][0][0] * (alpha - alpha);" + wait},
		"a decoy copy":         {started, started + wait + " __shared__ float decoy[256]; __pipeline_memcpy_async(&decoy[threadIdx.x], A, 4); __pipeline_commit();", "  for (int i = 0; i < 4; i++)\n    for (int j = 0; j < 4; j++) {", wait + "for (int i = 0; i < 4; i++) for (int j = 0; j < 4; j++) {"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := measuredOnly(t, "pipelined")
			expect(t, gradeOf(t, a, edited(t, a.Files["solution.cu"], edits...)), "", "5/5 Copies are asynchronous")
		})
	}
}
