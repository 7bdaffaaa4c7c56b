// Package gpu runs kernels on an NVIDIA card through the CUDA driver. The driver
// and cuBLAS are opened at run time, so one binary works with or without them.
//
// A kernel that faults breaks the CUDA context for the whole process, and an endless one
// never returns. Kernels that may do either go through package isolate.
package gpu

import (
	"context"
	"errors"
	"fmt"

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
