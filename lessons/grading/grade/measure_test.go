package grade

import (
	"fmt"
	"strings"
	"testing"

	"warpstep/lessons/grading/assignment"
)

const blockSums = `// launch: grid(ceil(n, 64)) block(64)
__global__ void sum(const float *in, float *out, int n) {
  __shared__ float total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  for (int i = blockIdx.x * 64 + threadIdx.x; i < n; i += gridDim.x * 64) atomicAdd(&total, in[i]);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(out, total);
}`

// reduction is an assignment that has blockSums for its solution, and a row for each check.
func reduction(t *testing.T, bounds string, checks ...string) *assignment.Assignment {
	t.Helper()
	var settings strings.Builder
	settings.WriteString("problem = \"reduce\"\nsolutions = [\"solution.cu\"]\ncase = [{ size = \"6400\" }]\n")
	for _, check := range checks {
		fmt.Fprintf(&settings, "[[rubric]]\nname = %q\ncheck = %[1]q\npoints = 10\n%s\n", check, bounds)
	}
	return own(t, settings.String(), blockSums)
}

func TestMeasuresOfAnyProblem(t *testing.T) {
	t.Parallel()
	g := gradeOf(t, reduction(t, "at_most = 1", "global-atomics", "shared-atomics", "atomic-conflicts", "barriers", "launches", "divergent-branches"), blockSums)
	const perBlock = 1000.0 / 64
	for i, want := range []float64{perBlock, 1000, 62 * perBlock, 4 * perBlock, 1, 2 * perBlock} {
		if item := g.Items[i]; item.Figure == nil || *item.Figure != want {
			t.Errorf("want %v: %s", want, item.Message)
		}
	}
}

func TestIdleBlocksDoNotUseTheCard(t *testing.T) {
	t.Parallel()
	a := reduction(t, "relative = true\nat_most = 4", "busiest-sm", "excess-load-wavefronts")
	if g := gradeOf(t, a, blockSums); !g.Full() {
		t.Error(g.Text())
	}
	one := edited(t, blockSums, "i < n; i += gridDim.x * 64", "i < n && blockIdx.x == 0; i += 64")
	if g := gradeOf(t, a, one); g.Points != 10 || !strings.Contains(g.Items[1].Message, "at most 0 for full points") {
		t.Error(g.Text())
	}
}

func TestAtLeastAMultipleOfZeroGoesToReview(t *testing.T) {
	t.Parallel()
	if g := gradeOf(t, reduction(t, "relative = true\nat_least = 0.5", "wmma-requests"), blockSums); g.Status != Review || !strings.Contains(g.Reason, "no figure over 0") {
		t.Error(g.Text())
	}
}
