package grade

import (
	"os"
	"strings"
	"testing"

	"warpstep/lessons/grading/assignment"
)

const timedRow = `{ name = "fast", points = 10, check = "predicted-time", relative = true, at_most = 2 }`

// expectReview requires a grade that neither blames nor passes, for the reason given.
func expectReview(t *testing.T, g *Grade, reason string) {
	t.Helper()
	if g.Status != Review || g.FirstFault() != nil || !strings.Contains(g.Reason, reason) {
		t.Errorf("want a review, since %s:\n%s", reason, g.Text())
	}
}

func TestPredictedTimeOfAKernel(t *testing.T) {
	t.Parallel()
	a := own(t, "problem = \"reduce\"\nsolutions = [\"solution.cu\"]\ncase = [{ size = \"6400\" }]\nrubric = ["+timedRow+"]", blockSums)
	if g := gradeOf(t, a, blockSums); !g.Full() || !strings.Contains(g.Items[0].Message, "µs of predicted kernel time") {
		t.Error(g.Text())
	}
	// Block 0 is not among the few that the timing model chooses to record.
	oneBlock := edited(t, blockSums, "blockIdx.x * 64 + threadIdx.x; i < n; i += gridDim.x * 64", "threadIdx.x; i < n && blockIdx.x == 0; i += 64")
	expect(t, gradeOf(t, a, oneBlock), "", "0/10 fast")
	expectReview(t, gradeOf(t, a, edited(t, "#include <stdio.h>\n"+oneBlock, "total = 0;", `total = 0, printf(".");`)), "it calls printf")
}

func TestOnlyTimedCasesArePredicted(t *testing.T) {
	t.Parallel()
	a := lookUp(t, "smem-tiled")
	for _, c := range a.Cases {
		if timed := a.MeasuresTime(c); timed != (c.Name == "large") {
			t.Errorf("%s is timed: %t", c.Name, timed)
		}
	}
}

func TestPredictedTimeOfAHostFunction(t *testing.T) {
	t.Parallel()
	a := own(t, "solutions = [\"solution.cu\"]\nfunction = [{ kind = \"device-pointers\" }]\ncase = [{ size = \"20x30x17\" }]\nrubric = ["+timedRow+"]", hostSolution)
	once := gradeOf(t, a, hostSolution)
	byRows := gradeOf(t, a, edited(t, hostSolution, hostLaunch, "for (int i = 0; i < M; i++) multiply<<<1, N>>>(M, N, K, alpha, A + i * K, B, beta, C + i * N);"))
	if !once.Full() || byRows.Points != 0 || byRows.Items[0].Figure == nil || *byRows.Items[0].Figure < 15**once.Items[0].Figure {
		t.Error("20 launches should take about 20 times as long as one:\n", once.Text(), byRows.Text())
	}
}

func TestAProductOnTheHostHasNoPredictedTime(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("testdata/shares.cu") // M chooses what its kernels do
	if err != nil {
		t.Fatal(err)
	}
	g := gradeOf(t, own(t, `function = [{ kind = "host-pointers" }]
case = [{ name = "dummy", size = "1x16x64" }, { name = "discarded", size = "2x16x64" }, { name = "all", size = "6x16x64" }]
rubric = [
  { name = "a dummy kernel", cases = ["dummy"], points = 1, check = "predicted-time", at_most = 1000 },
  { name = "a discarded product", cases = ["discarded"], points = 2, check = "predicted-time", at_most = 1000 },
  { name = "all in kernels", cases = ["all"], points = 4, check = "predicted-time", at_most = 1000 },
]`, ""), string(source))
	if expect(t, g, "", "only kernels have a predicted time"); g.Status != Graded || g.Points != 4 {
		t.Error(g.Text())
	}
}

func TestPredictedTimeOfAProgram(t *testing.T) {
	t.Parallel()
	const launch = "mean<<<blocks, 128>>>(d_in, d_out, n);"
	a := programAssignment(t, "program")
	a.Rubric[2].Check = assignment.PredictedTime
	solution := a.Files["solution.cu"]
	if g := gradeOf(t, a, solution); !g.Full() {
		t.Error(g.Text())
	}
	expect(t, gradeOf(t, a, edited(t, solution, launch, launch+launch)), "", "µs of predicted kernel time")
	const product = "cublasHandle_t h; cublasCreate(&h); float one = 1, zero = 0; cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, d_in, 1, d_in, 1, &zero, d_out, 1);"
	expectReview(t, gradeOf(t, a, "#include <cublas_v2.h>\n"+edited(t, solution, launch, product+launch)), "it calls cuBLAS")
}
