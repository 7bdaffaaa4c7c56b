//go:build !(linux && cgo)

package isolate

import (
	"context"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/hetero/host"
	"warpstep/kernels/hetero/opencl"
)

// Main does nothing in a build without the GPU.
func Main() {}

// Open reports that this build cannot reach a GPU.
func Open(context.Context, time.Duration) (gpu.Device, error) { return gpu.Open() }

// OpenCL stays in this process on macOS, where the driver is the system's own.
func OpenCL[T host.Real](_ context.Context, kinds opencl.Kinds) (opencl.Device[T], error) {
	return opencl.Open[T](kinds)
}
