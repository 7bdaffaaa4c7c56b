//go:build darwin && cgo

package opencl

import (
	"context"

	"warpstep/kernels/hetero/host"
)

// Open stays in this process on macOS, where the driver is the system's own.
func Open[T host.Real](_ context.Context, kinds Kinds) (Device[T], error) { return openQueue[T](kinds) }
