//go:build linux && cgo

package isolate

import (
	"errors"
	"fmt"
	"net/rpc"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"warpstep/kernels/gpu"
	"warpstep/kernels/hetero/opencl"
	"warpstep/sim/device"
)

// The child is this program, started with childVariable set. It answers net/rpc
// calls on a socket, and bulk data passes through a window of shared memory.
const (
	childVariable = "WARPSTEP_GPU_PROCESS"
	gpuService    = "GPU"
	socketFD      = 3
	windowFD      = 4
	windowBytes   = 4 << 20
)

func mapWindow(file *os.File) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), 0, windowBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

// The calls' arguments and replies. They are aliases because net/rpc takes no
// named type that is unexported.
type (
	nothing = struct{}
	opened  = struct {
		Properties device.Properties
		Driver     gpu.Version
	}
	span = struct {
		At    device.Ptr
		Bytes int
		Value byte // to fill it with
	}
	symbol = struct {
		Module int
		Name   string
	}
	step = struct {
		Module int
		Launch device.Launch
	}
	job = struct {
		Steps  []step
		CUBLAS *gpu.GEMM
	}
	contest = struct {
		Schedule gpu.Schedule
		Jobs     []job
	}
)

// net/rpc carries only an error's text, so the text starts with the number of
// the sentinel that it wraps.
var sentinels = []error{
	gpu.ErrNoGPU, gpu.ErrOldDriver, gpu.ErrWrongCard, gpu.ErrBadPTX, gpu.ErrNoCUBLAS, gpu.ErrLost, device.ErrOutOfMemory,
	opencl.ErrNoOpenCL,
}

func encodeError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%d %w", slices.IndexFunc(sentinels, func(s error) bool { return errors.Is(err, s) }), err)
}

type childError struct {
	text     string
	sentinel error
}

func (e childError) Error() string { return e.text }
func (e childError) Unwrap() error { return e.sentinel }

func decodeError(sent rpc.ServerError) error {
	number, text, _ := strings.Cut(string(sent), " ")
	decoded := childError{text: text}
	if index, err := strconv.Atoi(number); err == nil && index >= 0 {
		decoded.sentinel = sentinels[index]
	}
	return decoded
}
