//go:build !(linux && cgo)

package isolate

import (
	"context"
	"time"

	"warpstep/kernels/gpu"
)

// Main does nothing in a build without the GPU.
func Main() {}

// Open reports that this build cannot reach a GPU.
func Open(context.Context, time.Duration) (gpu.Device, error) { return gpu.Open() }
