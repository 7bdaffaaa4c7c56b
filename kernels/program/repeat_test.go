package program

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/internal/devicetest"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/patterns"
	"warpstep/kernels/run"
	"warpstep/kernels/run/load"
	"warpstep/kernels/toolchain"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// clockedCard computes in the simulator, and takes a millisecond for each launch.
type clockedCard struct {
	device.Device
	cardOnly
}

// cardOnly has the methods that only a GPU has. They are not called for a problem without a baseline.
type cardOnly struct{ gpu.Device }

func clocked(tb testing.TB) gpu.Device {
	tb.Helper()
	return clockedCard{Device: devicetest.Simulator(tb)}
}

func (c clockedCard) Load(code *ptx.Code) (device.Module, error) {
	loaded, err := c.Device.Load(code)
	return clockedModule{loaded}, err
}

type clockedModule struct{ device.Module }

func (m clockedModule) Launch(ctx context.Context, l device.Launch) (*device.Result, error) {
	result, err := m.Module.Launch(ctx, l)
	if err == nil {
		result.Elapsed = time.Millisecond
	}
	return result, err
}

// ticketSum is right again only if the ticket, the memset, the copy and the output are all repeated,
// and its temporary is still there. At 64 elements it drops one.
const ticketSum = `
__device__ int ticket;
__global__ void add(const float *in, float *partial, int n) {
  int i = atomicAdd(&ticket, 1);
  if (i < n) atomicAdd(partial, in[i]);
}
__global__ void finish(float *partial, float *out) { *out += partial[0] + --partial[1]; }
void solve(const float *in, float *out, int n) {
  float *partial, one = 1;
  cudaMalloc(&partial, 8);
  cudaMemset(partial, 0, 4);
  cudaMemcpy(partial + 1, &one, 4, cudaMemcpyHostToDevice);
  add<<<(n + 31) / 32, 32>>>(in, partial, n - (n == 64));
  finish<<<1, 1>>>(partial, out);
  cudaFree(partial);
}
`

func TestAFunctionIsTimedByRepeatingItsLaunches(t *testing.T) {
	c, path := compiler(t), filepath.Join(t.TempDir(), "sum.cu")
	if err := os.WriteFile(path, []byte(ticketSum), 0o600); err != nil {
		t.Fatal(err)
	}
	solution, _ := load.Solution(path)
	p, err := BuildFunction(t.Context(), c, toolchain.ProgramRequest{Files: []string{path}}, nil, &Function{HostFunction: solution, Problem: patterns.Reduce})
	if err != nil {
		t.Fatal(err)
	}
	subject := run.Subject{Target: p.Target, Function: Repeatable(p, card.H100())}
	for name, open := range map[string]func(testing.TB) gpu.Device{"gpu": devicetest.GPU, "clocked": clocked} {
		t.Run(name, func(t *testing.T) {
			speed, err := subject.Call(t.Context(), open(t), problem.SizeOf(100), problem.Random)
			if err != nil || !speed.Verified || speed.Gigabytes <= 0 || name == "clocked" && speed.Milliseconds != 2 {
				t.Errorf("got %+v, %v", speed, err)
			}
		})
		t.Run(name+" wrong", func(t *testing.T) {
			speed, err := subject.Call(t.Context(), open(t), problem.SizeOf(64), problem.Random)
			if err != nil || speed.Verified || speed.Milliseconds != 0 || !strings.Contains(speed.Mistake, "out[0] is") {
				t.Errorf("got %+v, %v", speed, err)
			}
		})
	}
}
