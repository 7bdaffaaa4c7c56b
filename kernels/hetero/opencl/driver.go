//go:build (linux || darwin) && cgo

package opencl

// #cgo linux LDFLAGS: -ldl
// #include <stdlib.h>
// #include "api.h"
import "C"

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"
	"unsafe"

	"warpstep/kernels/hetero/host"
	"warpstep/sim/arith"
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

// queue is a context, its one command queue, and the program built in it.
type queue[T host.Real] struct {
	platformDevice
	side     int // of a work-group
	context  C.cl_context
	commands C.cl_command_queue
	program  C.cl_program

	product host.Product[T]
	buffers []C.cl_mem // A, B and C
}

// openQueue is Open in this process.
func openQueue[T host.Real](kinds Kinds) (Device[T], error) {
	f, err := find()
	if err != nil {
		return nil, err
	}
	if kinds == OnlyGPU && !f.gpu {
		return nil, fmt.Errorf("%w on a GPU", ErrNoOpenCL)
	}
	if host.Element[T]().Bytes() == 8 && !strings.Contains(f.text(C.CL_DEVICE_EXTENSIONS), "cl_khr_fp64") {
		return nil, fmt.Errorf("%w in FP64: %s has only FP32", ErrNoOpenCL, f.Name())
	}
	q := &queue[T]{platformDevice: f}
	if err := q.start(); err != nil {
		q.Close()
		return nil, err
	}
	return q, nil
}

func (q *queue[T]) start() (err error) {
	if q.side, err = q.tile(); err != nil {
		return err
	}
	var status C.cl_int
	ids := []C.cl_device_id{q.id}
	if q.context = C.call_clCreateContext(nil, 1, &ids[0], nil, nil, &status); status == C.CL_SUCCESS {
		q.commands = C.call_clCreateCommandQueue(q.context, q.id, C.CL_QUEUE_PROFILING_ENABLE, &status)
	}
	if err := check("starting the device", status); err != nil {
		return err
	}
	texts := []*C.char{C.CString(fmt.Sprintf("#define real %v\n#define TILE %d\n#line 1\n%s", host.Element[T](), q.side, Source))}
	defer C.free(unsafe.Pointer(texts[0]))
	if q.program = C.call_clCreateProgramWithSource(q.context, 1, &texts[0], nil, &status); status != C.CL_SUCCESS {
		return check("loading the kernels", status)
	}
	if err := check("building the kernels", C.call_clBuildProgram(q.program, 1, &ids[0], nil, nil, nil)); err != nil {
		return fmt.Errorf("%w: %s", err, text(func(room C.size_t, value unsafe.Pointer, bytes *C.size_t) C.cl_int {
			return C.call_clGetProgramBuildInfo(q.program, q.id, C.CL_PROGRAM_BUILD_LOG, room, value, bytes)
		}))
	}
	return nil
}

func (q *queue[T]) Upload(p host.Product[T]) error {
	q.releaseBuffers()
	q.product = p
	for _, m := range []host.Matrix[T]{p.A, p.B, p.C} {
		if len(m.Data) > math.MaxInt32 {
			return fmt.Errorf("with its padding, a matrix may have at most %d elements", math.MaxInt32)
		}
		var status C.cl_int
		data := host.Bytes(m.Data)
		buffer := C.call_clCreateBuffer(q.context, C.CL_MEM_READ_WRITE|C.CL_MEM_COPY_HOST_PTR, C.size_t(len(data)), unsafe.Pointer(&data[0]), &status)
		if err := check("making a buffer", status); err != nil {
			return err
		}
		q.buffers = append(q.buffers, buffer)
	}
	return nil
}

func (q *queue[T]) Download() error {
	data := host.Bytes(q.product.C.Data)
	return check("reading C", C.call_clEnqueueReadBuffer(q.commands, q.buffers[2], C.CL_TRUE, 0, C.size_t(len(data)), unsafe.Pointer(&data[0]), 0, nil, nil))
}

func (q *queue[T]) args() [][]byte {
	p, size := q.product, q.product.Size()
	integer := func(n int) []byte { return binary.NativeEndian.AppendUint32(nil, uint32(n)) }
	buffer := func(i int) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(&q.buffers[i])), C.sizeof_cl_mem) }
	return [][]byte{
		integer(size.M), integer(size.N), integer(size.K), host.Bytes([]T{p.Alpha}), buffer(0), integer(p.A.Stride),
		buffer(1), integer(p.B.Stride), host.Bytes([]T{p.Beta}), buffer(2), integer(p.C.Stride),
	}
}

func (q *queue[T]) Launch(name string) (time.Duration, error) {
	var status C.cl_int
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	kernel := C.call_clCreateKernel(q.program, cName, &status)
	if err := check("finding "+name, status); err != nil {
		return 0, err
	}
	defer C.call_clReleaseKernel(kernel)
	for i, arg := range q.args() {
		status = cmp.Or(status, C.call_clSetKernelArg(kernel, C.cl_uint(i), C.size_t(len(arg)), unsafe.Pointer(&arg[0])))
	}
	// OpenCL counts work-items where CUDA counts blocks.
	cover := func(n int) C.size_t { return C.size_t(arith.RoundUp(n, q.side)) }
	global, local := []C.size_t{cover(q.product.C.Columns), cover(q.product.C.Rows)}, []C.size_t{cover(1), cover(1)}
	if name == "naive" {
		global[0], global[1] = global[1], global[0]
	}
	done := make([]C.cl_event, 1)
	if status == C.CL_SUCCESS {
		status = C.call_clEnqueueNDRangeKernel(q.commands, kernel, 2, nil, &global[0], &local[0], 0, nil, &done[0])
	}
	if err := check("launching "+name, status); err != nil {
		return 0, err
	}
	return elapsed(done)
}

// elapsed waits for an event, reads its times and releases it.
func elapsed(done []C.cl_event) (time.Duration, error) {
	defer C.call_clReleaseEvent(done[0])
	var start, end C.cl_ulong
	status := cmp.Or(C.call_clWaitForEvents(1, &done[0]),
		C.call_clGetEventProfilingInfo(done[0], C.CL_PROFILING_COMMAND_START, C.sizeof_cl_ulong, unsafe.Pointer(&start), nil), //nolint:gocritic // it objects to cgo's own pointer check
		C.call_clGetEventProfilingInfo(done[0], C.CL_PROFILING_COMMAND_END, C.sizeof_cl_ulong, unsafe.Pointer(&end), nil))     //nolint:gocritic // it objects to cgo's own pointer check
	return time.Duration(end - start), check("running a kernel", status)
}

func (q *queue[T]) releaseBuffers() {
	for _, buffer := range q.buffers {
		C.call_clReleaseMemObject(buffer)
	}
	q.buffers = nil
}

func (q *queue[T]) Close() {
	q.releaseBuffers()
	if q.program != nil {
		C.call_clReleaseProgram(q.program)
	}
	if q.commands != nil {
		C.call_clReleaseCommandQueue(q.commands)
	}
	if q.context != nil {
		C.call_clReleaseContext(q.context)
	}
}
