//go:build linux && cgo

package gpu

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include "driver.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"warpstep/sim/device"
)

// The embedded kernels are PTX from CUDA 12.4 for sm_75 and later, and a driver
// rejects PTX that is newer than itself.
const (
	oldestDriver     = 12040 // as cuDriverGetVersion counts
	oldestCapability = 75
	updateDriver     = "warpstep needs CUDA 12.4, which came with driver 550"
)

// status is a CUresult other than success.
type status C.CUresult

func (s status) Error() string {
	var text *C.char
	C.call_cuGetErrorString(C.CUresult(s), &text) //nolint:gocritic // it objects to cgo's own pointer check
	return fmt.Sprintf("%s (CUDA error %d)", C.GoString(text), int(s))
}

// Is lets callers test for a lack of memory without knowing CUDA's codes.
func (s status) Is(target error) bool {
	return s == C.CUDA_ERROR_OUT_OF_MEMORY && target == device.ErrOutOfMemory
}

func check(result C.CUresult) error {
	if result == C.CUDA_SUCCESS {
		return nil
	}
	return status(result)
}

// cString is good for the length of one call into C.
func cString(text string) *C.char {
	return (*C.char)(unsafe.Pointer(unsafe.StringData(text + "\x00")))
}

// openLibrary returns nil when the library cannot be loaded.
func openLibrary(name string) unsafe.Pointer { return C.dlopen(cString(name), C.RTLD_LAZY) }

// startDriver opens libcuda, once for the process, and gives its version.
var startDriver = sync.OnceValues(func() (Version, error) {
	library := openLibrary("libcuda.so.1")
	if library == nil {
		return Version{}, fmt.Errorf("%w: the NVIDIA driver (libcuda.so.1) is not installed", ErrNoGPU)
	}
	if missing := C.bind_driver(library); missing != nil {
		return Version{}, fmt.Errorf("%w: it lacks %s; %s", ErrOldDriver, C.GoString(missing), updateDriver)
	}
	if err := check(C.call_cuInit(0)); errors.Is(err, status(C.CUDA_ERROR_NO_DEVICE)) {
		return Version{}, fmt.Errorf("%w: the NVIDIA driver is installed, but sees no card", ErrNoGPU)
	} else if err != nil {
		return Version{}, fmt.Errorf("%w: the NVIDIA driver did not start: %w", ErrNoGPU, err)
	}
	var number C.int
	if err := check(C.call_cuDriverGetVersion(&number)); err != nil {
		return Version{}, err
	}
	version := Version{int(number) / 1000, int(number) % 1000 / 10}
	if number < oldestDriver {
		return version, fmt.Errorf("%w: it supports CUDA %v; %s", ErrOldDriver, version, updateDriver)
	}
	return version, nil
})

// readProperties reads a card's properties.
func readProperties(ordinal C.CUdevice) (device.Properties, error) {
	var name [256]C.char
	var memory C.size_t
	err := errors.Join(
		check(C.call_cuDeviceGetName(&name[0], C.int(len(name)), ordinal)),
		check(C.call_cuDeviceTotalMem_v2(&memory, ordinal)))
	p := device.Properties{Name: C.GoString(&name[0]), MemoryBytes: int(memory)}
	for attribute, field := range map[C.CUdevice_attribute]*int{
		C.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:             &p.Major,
		C.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:             &p.Minor,
		C.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:                 &p.SMs,
		C.CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:                        &p.L2Bytes,
		C.CU_DEVICE_ATTRIBUTE_CLOCK_RATE:                           &p.ClockKHz,
		C.CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:                    &p.MemoryClockKHz,
		C.CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:              &p.MemoryBusBits,
		C.CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:                &p.MaxThreadsPerBlock,
		C.CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:       &p.MaxThreadsPerSM,
		C.CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:        &p.MaxBlocksPerSM,
		C.CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:                      &p.MaxBlock.X,
		C.CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:                      &p.MaxBlock.Y,
		C.CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:                      &p.MaxBlock.Z,
		C.CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:                       &p.MaxGrid.X,
		C.CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:                       &p.MaxGrid.Y,
		C.CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:                       &p.MaxGrid.Z,
		C.CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:     &p.RegistersPerSM,
		C.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: &p.SharedBytesPerSM,
		C.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:          &p.SharedBytesPerBlock,
		C.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:    &p.MaxSharedBytesPerBlock,
		C.CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:     &p.ReservedSharedBytes,
	} {
		var value C.int
		if err == nil {
			err = check(C.call_cuDeviceGetAttribute(&value, attribute, ordinal))
		}
		*field = int(value)
	}
	return p, err
}
