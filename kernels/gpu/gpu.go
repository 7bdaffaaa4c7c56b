// Package gpu runs kernels on an NVIDIA card through the CUDA driver. The driver
// and cuBLAS are opened at run time, so one binary works with or without them.
//
// A kernel that faults breaks the CUDA context for the whole process, and an endless one
// never returns. Kernels that may do either go through package isolate.
package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// The reasons why a GPU cannot do as it is asked, besides device.ErrOutOfMemory.
// The error that wraps one reads as a whole message for the user.
var (
	ErrNoGPU     = errors.New("no GPU")
	ErrOldDriver = errors.New("the NVIDIA driver is too old")
	ErrWrongCard = errors.New("this GPU cannot run the kernel")
	ErrBadPTX    = errors.New("the NVIDIA driver rejects the PTX")
	ErrNoCUBLAS  = errors.New("no cuBLAS")
	ErrLost      = errors.New("the GPU was lost to a kernel that faulted or was stopped")
)

// Device is a card. Beyond running kernels it can time them, beside cuBLAS.
type Device interface {
	device.Device
	// Driver is the newest CUDA version that the driver supports.
	Driver() Version
	// CUBLAS loads cuBLAS, which takes a moment the first time, and gives its version.
	CUBLAS() (Version, error)
	// Multiply has cuBLAS compute a product, and waits for it.
	Multiply(context.Context, GEMM) error
	// Time warms each job up, then interleaves their runs. It gives
	// a Timing for each. Memory holds the effect of an unknown number of runs.
	Time(context.Context, Schedule, ...Job) ([]Timing, error)
}

// Version is that of CUDA or of cuBLAS.
type Version struct{ Major, Minor int }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// GEMM is C = Alpha·A·B + Beta·C for cuBLAS, with dense row-major matrices.
type GEMM struct {
	M, N, K     int
	Alpha, Beta float64
	A, B, C     device.Ptr
	// Input is the type of A and B: F32, F64, F16 or BF16. Sums and C are F64 for
	// F64, and otherwise F32. F32 is never rounded to TF32.
	Input ptx.Type
}

// HostGEMM is a product for cuBLASXt, with row-major matrices in host memory.
type HostGEMM struct {
	M, N, K       int
	Alpha, Beta   float64
	A, B, C       []byte
	LDA, LDB, LDC int      // in elements
	Input         ptx.Type // F32 or F64
}

// Job is work that is timed as one: its steps in order, or else a cuBLAS product.
type Job struct {
	Steps  []Step
	CUBLAS *GEMM
}

// Step is a launch from a module that the timing device loaded. It is never probed.
type Step struct {
	Module device.Module
	Launch device.Launch
}

// Schedule says how long to go on timing. Its zero value suits a benchmark.
type Schedule struct {
	// Rounds is the most samples to take of each job; 0 means 30.
	Rounds int
	// Budget ends the timing early, though never before 3 rounds; 0 means a second.
	Budget time.Duration
}

const (
	warmUpRounds = 2
	minRounds    = 3
)

// ErrForeignModule is a caller's mistake in a Step.
var ErrForeignModule = errors.New("a job's module was not loaded on the GPU that times it")

func (s Schedule) budget() time.Duration { return cmp.Or(s.Budget, time.Second) }

// Longest is the most that timing can take, if no round takes longer than given.
func (s Schedule) Longest(round time.Duration) time.Duration {
	return s.budget() + (warmUpRounds+minRounds)*round
}

// needsRound reports whether another round is due.
func (s Schedule) needsRound(done int, spent time.Duration) bool {
	return done < cmp.Or(s.Rounds, 30) && (done < minRounds || spent < s.budget())
}

// Interleave calls the samplers round-robin, so that they share any drift in the clock. They must be warm.
func (s Schedule) Interleave(ctx context.Context, samplers ...func() (time.Duration, error)) ([]Timing, error) {
	timings := make([]Timing, len(samplers))
	for round, began := 0, time.Now(); s.needsRound(round, time.Since(began)); round++ {
		for i, next := range samplers {
			sample, err := next()
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			timings[i] = timings[i].with(sample)
		}
	}
	return timings, nil
}

// Timing holds a job's time in each round, shortest first.
type Timing []time.Duration

// Median is the figure to report.
func (t Timing) Median() time.Duration { return (t[(len(t)-1)/2] + t[len(t)/2]) / 2 }

// Spread is the range of the middle half of the samples, as a share of the median.
func (t Timing) Spread() float64 {
	quarter := len(t) / 4
	return float64(t[len(t)-1-quarter]-t[quarter]) / float64(max(t.Median(), 1))
}

func (t Timing) with(sample time.Duration) Timing {
	at, _ := slices.BinarySearch(t, sample)
	return slices.Insert(t, at, sample)
}
