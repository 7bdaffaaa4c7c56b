package run

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warpstep/kernels/launch"
	"warpstep/kernels/run/load"
)

const sumKernel = `// problem: reduce
// launch: grid(ceil(n, 256)) block(256)
__global__ void sum(const T *in, T *out, SIZE n) {
  __shared__ T partial[256];
  int t = threadIdx.x, i = blockIdx.x * 256 + t;
  partial[t] = i < n ? in[i] : 0;
  for (int active = 128; active > 0; active /= 2) {
    __syncthreads();
    if (t < active) partial[t] += partial[t + active];
  }
  if (t == 0) atomicAdd(out, partial[0]);
}
`

func TestADeclaredProblemRunsItsCases(t *testing.T) {
	onBothDevices(t, func(t *testing.T, m *Machine) {
		t.Helper()
		for _, c := range []struct {
			element, size, old, edit string
			verdict                  launch.Verdict
			says                     string
		}{
			{"float", "int", "", "", launch.Pass, "passed at 100, 1, 2049 and 1100003"},
			{"double", "size_t", "", "", launch.Pass, "out[0] = the sum of in"},
			{"int", "unsigned", "", "", launch.Pass, "out[0] = the sum of in"},
			{"float", "int", "const T *in, T *out, SIZE n) {", "SIZE count, T *to, const T *from) { auto in = from; auto out = to; int n = count;", launch.Pass, "the sum of in"},
			{"float", "int", "i < n ? in[i] : 0", "in[i]", launch.Fail, "element 100 of in"},
			{"float", "int", "i < n ?", "i < n && i < 2048 ?", launch.Fail, "only the first 2,048 of the 2,049"},
		} {
			source := strings.NewReplacer("SIZE", c.size, "T ", c.element+" ").Replace(strings.Replace(sumKernel, c.old, c.edit, 1))
			path := filepath.Join(t.TempDir(), "sum.cu")
			must(t, os.WriteFile(path, []byte(source), 0o600))
			report, err := m.Run(t.Context(), loadFile(t, load.Request{Path: path}), Options{})
			must(t, err)
			if text := fmt.Sprint(report.Formula, report.Notes, report.Findings); report.Verdict != c.verdict || !strings.Contains(text, c.says) {
				t.Errorf("%+v: got %s, %s", c, report.Verdict, text)
			}
			if timed := report.Speed != nil && report.Speed.Gigabytes > 0; timed != (report.Device == launch.GPU && c.verdict == launch.Pass) {
				t.Errorf("%+v on %s has the speed %+v", c, report.Device, report.Speed)
			}
		}
	})
}
