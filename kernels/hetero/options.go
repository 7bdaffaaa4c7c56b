// Package hetero holds the runs that go beyond one kernel: on the CPU, on the
// CPU and GPU together, larger than the GPU, and in OpenCL. Each verifies all
// that it times, and gives a result that holds what its report and picture need.
package hetero

import (
	"errors"
	"strings"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
)

// Precision is the type of every element.
type Precision string

// The precisions.
const (
	FP32 Precision = "fp32"
	FP64 Precision = "fp64"
)

// ParsePrecision reads a precision, or its type's name in C, in either letter case.
func ParsePrecision(text string) (Precision, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "fp32", "float":
		return FP32, nil
	case "fp64", "double":
		return FP64, nil
	}
	return "", errors.New("choose fp32 or fp64")
}

// Options are for every run. Each zero value asks for the default.
type Options struct {
	On        run.On
	Sizes     []gemm.Size // only a Chart takes several
	Bodies    int
	Precision Precision
	Padding   int    // unused elements after each row, so that lda is K + Padding
	Threads   int    // of the CPU's product
	Kernel    string // a built-in one, for the GPU

	DeviceBytes int // the pipeline's budget on each device
	Devices     int

	// Compare adds the peers and the sweep, as bench does.
	Compare  bool
	Progress func(run.Progress)
}
