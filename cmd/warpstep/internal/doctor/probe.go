package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/gpu/isolate"
	"warpstep/kernels/hetero/host"
	"warpstep/kernels/hetero/opencl"
	"warpstep/kernels/launch"
	"warpstep/kernels/program"
	"warpstep/kernels/program/mpi"
	"warpstep/kernels/scratch"
	"warpstep/kernels/toolchain"
)

type cardState struct {
	name           string
	driver, cublas gpu.Version
	err, cublasErr error
}

func examineCard(ctx context.Context) (s cardState) {
	card, err := isolate.Open(ctx, time.Minute) // a child, since a broken driver may crash
	if err != nil {
		return cardState{err: err, cublasErr: err}
	}
	defer card.Close()
	p := card.Properties()
	s.name = fmt.Sprintf("%s, compute capability %d.%d, %.1f GiB", p.Name, p.Major, p.Minor, float64(p.MemoryBytes)/(1<<30))
	s.driver = card.Driver()
	s.cublas, s.cublasErr = card.CUBLAS()
	return s
}

func (s cardState) checks() []Check {
	if s.err != nil {
		return []Check{{Name: "GPU", Detail: strings.TrimPrefix(s.err.Error(), gpu.ErrNoGPU.Error()+": ")}}
	}
	cublas := Check{"cuBLAS", true, s.cublas.String()}
	if s.cublasErr != nil {
		cublas = Check{Name: "cuBLAS", Detail: strings.TrimPrefix(s.cublasErr.Error(), gpu.ErrNoCUBLAS.Error()+": ")}
	}
	return []Check{{"GPU", true, s.name}, {"Driver", true, "supports CUDA " + s.driver.String()}, cublas}
}

func (s cardState) uses(system System) []Check {
	onGPU, timing := Check{"Running on a GPU", true, "measured speed, beside the simulator's checks"}, Check{"Benchmarks", true, "beside cuBLAS"}
	switch {
	case s.err != nil:
		onGPU = Check{Name: onGPU.Name, Detail: "kernels run in the simulator instead"}
		timing = Check{Name: timing.Name, Detail: "they need a GPU"}
		if system.Kind == Windows {
			onGPU.Detail = "it needs WSL; here " + onGPU.Detail
		}
	case s.cublasErr != nil:
		timing.Detail = "without cuBLAS to compare with"
	}
	return []Check{onGPU, timing}
}

// sample needs the C and C++ libraries' headers, and a linker.
const sample = `#include <cstdio>
__global__ void fill(float *out) { out[threadIdx.x] = expf(*out); }
int main() { return puts(""); }
`

const mpiSample = `#include <mpi.h>
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  return MPI_Finalize();
}
`

// compilerProbe is the result of trying the compiler that other commands would use. That one is
// installed says little: nvcc may refuse the host's compiler, or clang lack an SDK.
type compilerProbe struct {
	choice                        toolchain.Choice
	compiler                      *toolchain.Compiler // nil if there is none
	kernelErr, programErr, mpiErr error
}

func failedProbe(c *toolchain.Compiler, err error) compilerProbe {
	return compilerProbe{compiler: c, kernelErr: err, programErr: err, mpiErr: err}
}

func tryCompiler(ctx context.Context, choice toolchain.Choice) (t compilerProbe) {
	defer func() { t.choice = choice }()
	c, err := choice.Find(ctx)
	if err != nil {
		return failedProbe(nil, err)
	}
	c.CacheDir = ""
	dir, remove, err := scratch.Folder()
	if err != nil {
		return failedProbe(c, err)
	}
	defer remove()
	file, mpiFile := filepath.Join(dir, "sample.cu"), filepath.Join(dir, "ranks.cu")
	if err := errors.Join(os.WriteFile(file, []byte(sample), 0o600), os.WriteFile(mpiFile, []byte(mpiSample), 0o600)); err != nil {
		return failedProbe(c, err)
	}
	t.compiler = c
	var group sync.WaitGroup
	group.Go(func() { t.kernelErr = tryKernel(ctx, c, file) })
	group.Go(func() { _, t.programErr = program.Build(ctx, c, toolchain.ProgramRequest{Files: []string{file}}, nil) })
	group.Go(func() { t.mpiErr = tryRanks(ctx, choice, mpiFile) })
	group.Wait()
	return t
}

func tryKernel(ctx context.Context, c *toolchain.Compiler, file string) error {
	result, err := c.Compile(ctx, toolchain.Request{File: file})
	if err == nil && len(result.Findings) > 0 {
		return errors.New(result.Findings[0].Message)
	}
	return err
}

func tryRanks(ctx context.Context, compiler toolchain.Choice, file string) error {
	var stderr bytes.Buffer
	job := mpi.Job{Request: toolchain.ProgramRequest{Files: []string{file}}, Compiler: compiler, Ranks: 2, On: launch.Sim, IdleTimeout: 30 * time.Second}
	r, err := mpi.Run(ctx, job, program.Options{Stderr: &stderr})
	if err == nil && r.Verdict == launch.Fail {
		err = errors.New("two ranks did not finish")
	}
	if words := strings.Fields(stderr.String()); err != nil && len(words) > 0 {
		return fmt.Errorf("%w. MPI said: %.300s", err, strings.Join(words, " "))
	}
	return err
}

func (t compilerProbe) uses(system System) []Check {
	kernels, programs, ranks := t.use("Your kernels and exercises", t.kernelErr), t.use("Whole programs", t.programErr), t.use("MPI programs", t.mpiErr)
	switch {
	case system.Kind == Windows:
		programs, ranks = Check{Name: programs.Name, Detail: "they need WSL"}, Check{Name: ranks.Name, Detail: "they need WSL"}
	case !programs.OK:
		ranks = Check{Name: ranks.Name, Detail: "they need whole programs to work"}
	case ranks.OK:
		ranks.Detail = "two ranks ran on this computer"
	case errors.Is(t.mpiErr, mpi.ErrNoMPI):
		ranks.Detail = "they need mpicc and mpirun"
	}
	if programs.OK && t.lacksOpenMP() {
		programs.Detail += "; OpenMP gets one thread"
	}
	return []Check{kernels, programs, ranks}
}

func (t compilerProbe) lacksOpenMP() bool { return t.programErr == nil && !t.compiler.OpenMP() }

func (t compilerProbe) use(name string, failure error) Check {
	switch choice := t.choice.Name(); {
	case t.compiler == nil && choice == "":
		return Check{Name: name, Detail: "they need a compiler"}
	case t.compiler == nil:
		return Check{Name: name, Detail: "the chosen compiler, " + choice + ", cannot be used"}
	case failure != nil:
		return Check{Name: name, Detail: failure.Error()}
	}
	return Check{name, true, "with " + t.compiler.String()}
}

// tryOpenCL runs a kernel, since a driver may finish building one only at its first launch.
func tryOpenCL(ctx context.Context) Check {
	const name = "OpenCL kernels"
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("the driver did not answer within a minute"))
	defer cancel()
	device, err := opencl.Open[float32](ctx, opencl.AnyDevice)
	if err != nil {
		return Check{Name: name, Detail: err.Error()}
	}
	defer device.Close()
	one := host.Dense([]float32{1}, 1, 1)
	if err = device.Upload(host.Product[float32]{A: one, B: one, C: one}); err == nil {
		_, err = device.Launch(opencl.Kernels[0])
	}
	if err != nil {
		return Check{Name: name, Detail: err.Error()}
	}
	return Check{name, true, "on " + device.Name()}
}
