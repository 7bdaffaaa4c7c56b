package main

import (
	"os"
	"path/filepath"
	"testing"
)

// The second launch of the one kernel reads past the end.
const twoLaunches = `// problem: stencil
__global__ void copy(const float *from, float *to, int shift) { to[threadIdx.x] = from[threadIdx.x + shift]; }
void solve(const float *in, float *out, int nx, int ny, int nz) {
  copy<<<1, 32>>>(in, out, nx * ny);
  copy<<<1, 32>>>(in, out, nx * ny * nz - 1);
}
`

func TestViewReachesEachLaunchOfAHostFunction(t *testing.T) {
	needCompiler(t)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "copy.cu"), []byte(twoLaunches), 0o600); err != nil {
		t.Fatal(err)
	}
	s := sit(t, terminalKind{}, dir, "exec warpstep view copy.cu --size 8x4x3").await("copy (launch 1)", "reads from[1][0][0]")
	s.press("\t", "copy (launch 2)", "reads from[2][3][7]", "f/F finding").press("f", "out-of-bounds")
	if status, stderr := s.quit(); status != exitOK {
		t.Errorf("status %d: %s", status, stderr)
	}
}

const strided = `#ifndef STRIDE
#define STRIDE 1
#endif
// problem: vector-add
// launch: grid(n / 256) block(256)
__global__ void add(const float *a, const float *b, float *c, int n) {
  int t = blockIdx.x * 256 + threadIdx.x, i = t % (n / STRIDE) * STRIDE + t / (n / STRIDE);
  c[i] = a[i] + b[i];
}
`

func TestViewComparesAFileWithAndWithoutAMacro(t *testing.T) {
	needCompiler(t)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "add.cu"), []byte(strided), 0o600); err != nil {
		t.Fatal(err)
	}
	s := sit(t, terminalKind{}, dir, "exec warpstep view add.cu -D STRIDE=32 --compare add.cu --size 1048576").await("step 1 of")
	s.press("c", "Predicted: add.cu -D STRIDE=32 is", "× slower")
	if status, stderr := s.quit(); status != exitOK {
		t.Errorf("status %d: %s", status, stderr)
	}
}
