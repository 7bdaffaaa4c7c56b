//go:build (linux || darwin) && cgo

package opencl

// #cgo linux LDFLAGS: -ldl
// #include "api.h"
import "C"

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"warpstep/sim/device"
)

const install = "install your GPU's OpenCL driver, or PoCL for the CPU (pocl-opencl-icd on Debian)"

var bind = sync.OnceValue(func() error {
	if missing := C.bind_opencl(); missing != nil {
		return fmt.Errorf("%w: %s was not found; %s", ErrNoOpenCL, C.GoString(missing), install)
	}
	return nil
})

func check(doing string, status C.cl_int) error {
	switch status {
	case C.CL_SUCCESS:
		return nil
	case C.CL_MEM_OBJECT_ALLOCATION_FAILURE, C.CL_OUT_OF_HOST_MEMORY, C.CL_INVALID_BUFFER_SIZE:
		return fmt.Errorf("%w while %s in OpenCL: choose a smaller --size", device.ErrOutOfMemory, doing)
	}
	return fmt.Errorf("OpenCL error %d while %s", int(status), doing)
}

// platformDevice is a device, and the platform that offers it.
type platformDevice struct {
	platform C.cl_platform_id
	id       C.cl_device_id
	gpu      bool
}

func find() (platformDevice, error) {
	if err := bind(); err != nil {
		return platformDevice{}, err
	}
	platforms := make([]C.cl_platform_id, 16)
	var count C.cl_uint
	if C.call_clGetPlatformIDs(C.cl_uint(len(platforms)), &platforms[0], &count) != C.CL_SUCCESS {
		count = 0 // a loader without drivers calls that an error
	}
	for _, kind := range []C.cl_ulong{C.CL_DEVICE_TYPE_GPU, C.CL_DEVICE_TYPE_ACCELERATOR | C.CL_DEVICE_TYPE_CPU} {
		for _, platform := range platforms[:min(int(count), len(platforms))] {
			ids := make([]C.cl_device_id, 1)
			if C.call_clGetDeviceIDs(platform, kind, 1, &ids[0], nil) == C.CL_SUCCESS {
				return platformDevice{platform, ids[0], kind == C.CL_DEVICE_TYPE_GPU}, nil
			}
		}
	}
	return platformDevice{}, fmt.Errorf("%w: the library knows of no device; %s", ErrNoOpenCL, install)
}

// text asks for a string's length, and then for the string. A failure leaves it empty.
func text(get func(room C.size_t, value unsafe.Pointer, bytes *C.size_t) C.cl_int) string {
	var bytes C.size_t
	get(0, nil, &bytes)
	value := make([]byte, bytes+1)
	get(bytes, unsafe.Pointer(&value[0]), nil)
	return strings.Trim(string(value), "\x00 \n")
}

func (f platformDevice) text(which C.cl_uint) string {
	return text(func(room C.size_t, value unsafe.Pointer, bytes *C.size_t) C.cl_int {
		return C.call_clGetDeviceInfo(f.id, which, room, value, bytes)
	})
}

func (f platformDevice) Name() string {
	return f.text(C.CL_DEVICE_NAME) + ", " + text(func(room C.size_t, value unsafe.Pointer, bytes *C.size_t) C.cl_int {
		return C.call_clGetPlatformInfo(f.platform, C.CL_PLATFORM_NAME, room, value, bytes)
	})
}

func (f platformDevice) IsGPU() bool { return f.gpu }

// tile is 32, as in the CUDA kernels, or less where a work-group cannot be so large,
// or so long on one of its sides.
func (f platformDevice) tile() (int, error) {
	maxItems, sides := make([]C.size_t, 1), make([]C.size_t, 16) // a device has three dimensions, or more
	read := func(which C.cl_uint, into []C.size_t) C.cl_int {
		return C.call_clGetDeviceInfo(f.id, which, C.size_t(len(into)*C.sizeof_size_t), unsafe.Pointer(&into[0]), nil)
	}
	status := cmp.Or(read(C.CL_DEVICE_MAX_WORK_GROUP_SIZE, maxItems), read(C.CL_DEVICE_MAX_WORK_ITEM_SIZES, sides))
	tile := 32
	for tile > 1 && (tile*tile > int(maxItems[0]) || tile > int(min(sides[0], sides[1]))) {
		tile /= 2
	}
	return tile, check("reading the device's limits", status)
}
