//go:build !((linux || darwin) && cgo)

package opencl

import (
	"context"
	"fmt"

	"warpstep/kernels/hetero/host"
)

// Open reports that this build cannot reach OpenCL.
func Open[T host.Real](context.Context, Kinds) (Device[T], error) {
	return nil, fmt.Errorf("%w: that needs a build with cgo, on Linux or macOS", ErrNoOpenCL)
}
