//go:build !(linux && cgo)

package gpu

import (
	"fmt"
	"time"

	"warpstep/kernels/gpu/stream"
)

// Built says whether this build has the GPU back end.
const Built = false

var errNotBuilt = fmt.Errorf("%w: this build has only the simulator; the GPU needs a build with cgo, on Linux or WSL", ErrNoGPU)

// Open reports that this build cannot reach a GPU.
func Open() (Device, error) { return nil, errNotBuilt }

// OpenStreaming reports the same.
func OpenStreaming(int) (stream.Device, error) { return nil, errNotBuilt }

// TimeCUBLASXt reports the same.
func TimeCUBLASXt(HostGEMM, int, func(func() (time.Duration, error)) error) error { return errNotBuilt }
