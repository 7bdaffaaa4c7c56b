//go:build linux && cgo

package gpu

// #include <stdio.h>
// #include "driver.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// Launch checks the context only between runs: a kernel cannot be stopped.
func (m *module) Launch(ctx context.Context, launch device.Launch) (*device.Result, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var c *call
	if err := m.card.do(func() (err error) { c, err = m.prepare(launch); return err }); err != nil {
		return nil, err
	}
	result := new(device.Result)
	var err error
	switch refusal := c.refusal(); {
	case refusal != nil:
		result.Findings, result.Stopped = []finding.Finding{*refusal}, true
	case launch.Trace != nil:
		result, err = m.prober.Trace(ctx, launch, m.card.arrays)
	case launch.Count:
		result, err = m.prober.Count(ctx, launch, m.card.arrays)
	}
	if err == nil && !result.Stopped && launch.Trace == nil {
		err = m.card.do(func() error { return c.run(result) })
	}
	if err != nil {
		return nil, err
	}
	if launch.Progress != nil && !result.Stopped {
		launch.Progress(launch.Grid.Count(), launch.Grid.Count())
	}
	result.Registers, result.StaticSharedBytes = c.registers, c.staticSharedBytes
	return result, nil
}

// call is a launch, with what the driver knows of its kernel.
type call struct {
	device.Launch
	module   *module
	function C.CUfunction
	stream   C.CUstream // nil for the default one

	paramBytes                               []int
	registers, staticSharedBytes, maxThreads int
}

func (m *module) prepare(launch device.Launch) (*call, error) {
	var function C.CUfunction
	if err := check(C.call_cuModuleGetFunction(&function, m.handle, cString(launch.Kernel))); err != nil { //nolint:gocritic // it objects to cgo's own pointer check
		return nil, fmt.Errorf("finding the kernel %q: %w", launch.Kernel, err)
	}
	c := &call{Launch: launch, module: m, function: function}
	for attribute, field := range map[C.CUfunction_attribute]*int{
		C.CU_FUNC_ATTRIBUTE_NUM_REGS:              &c.registers,
		C.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:     &c.staticSharedBytes,
		C.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: &c.maxThreads,
	} {
		var value C.int
		if err := check(C.call_cuFuncGetAttribute(&value, attribute, function)); err != nil {
			return nil, err
		}
		*field = int(value)
	}
	// The driver reads as many bytes as the kernel declares, whatever it is given.
	var offset, bytes C.size_t
	for C.call_cuFuncGetParamInfo(function, C.size_t(len(c.paramBytes)), &offset, &bytes) == C.CUDA_SUCCESS {
		c.paramBytes = append(c.paramBytes, int(bytes))
	}
	if !slices.EqualFunc(c.paramBytes, launch.Args, func(bytes int, arg []byte) bool { return len(arg) == bytes }) {
		return nil, fmt.Errorf("the arguments do not fit %s, whose parameters take %v bytes", launch.Kernel, c.paramBytes)
	}
	// A kernel gets more than 48 KiB only by asking. Allow it all there is.
	p := m.card.properties
	if c.staticSharedBytes+launch.SharedBytes > p.SharedBytesPerBlock {
		most := C.int(p.MaxSharedBytesPerBlock - c.staticSharedBytes)
		return c, check(C.call_cuFuncSetAttribute(function, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most))
	}
	return c, nil
}

func (c *call) refusal() *finding.Finding {
	return c.module.card.properties.Refuse(c.Launch, c.staticSharedBytes, c.maxThreads)
}

// queue starts the kernel without waiting for it.
func (c *call) queue() error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	args := make([]unsafe.Pointer, len(c.Args))
	for i, arg := range c.Args {
		args[i] = unsafe.Pointer(unsafe.SliceData(arg))
		pinner.Pin(args[i])
	}
	return check(C.call_cuLaunchKernel(c.function, C.uint(c.Grid.X), C.uint(c.Grid.Y), C.uint(c.Grid.Z),
		C.uint(c.Block.X), C.uint(c.Block.Y), C.uint(c.Block.Z), C.uint(c.SharedBytes), c.stream, unsafe.SliceData(args), nil))
}

// run adds to the result what the kernel does when it is launched once.
func (c *call) run(result *device.Result) (err error) {
	once := func() { result.Elapsed, err = c.module.card.measure(c.queue, 1) }
	if c.module.prints {
		var lost error
		if result.Output, lost = captureOutput(once); lost != nil {
			return fmt.Errorf("capturing the kernel's output: %w", lost)
		}
	} else {
		once()
	}
	code, _ := errors.AsType[status](err)
	fault, known := faults[code]
	if !known {
		return err
	}
	result.Findings, result.Stopped = append(result.Findings, fault), true
	finding.Sort(result.Findings)
	return nil
}

const askSimulator = "Run it in the simulator (--on sim), which names the line and the thread."

// faults are the errors that are the kernel's doing. The GPU never says where.
var faults = map[status]finding.Finding{
	C.CUDA_ERROR_INVALID_VALUE: {
		Kind: finding.Launch, Message: "The driver refused the launch's shape.", Fix: "Give the block the size that the kernel requires."},
	C.CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES: {
		Kind: finding.Launch, Message: "The block needs more registers than an SM has.", Fix: "Use a smaller block."},
	C.CUDA_ERROR_MISALIGNED_ADDRESS: {
		Kind: finding.Misaligned, Message: "The GPU stopped the kernel at a misaligned address.", Fix: askSimulator},
	C.CUDA_ERROR_ILLEGAL_ADDRESS: {
		Kind: finding.OutOfBounds, Message: "The GPU stopped the kernel at an address outside its memory.", Fix: askSimulator},
	C.CUDA_ERROR_INVALID_ADDRESS_SPACE: {
		Kind: finding.OutOfBounds, Message: "The GPU stopped the kernel at an address in the wrong kind of memory.", Fix: askSimulator},
	C.CUDA_ERROR_INVALID_PC: {
		Kind: finding.OutOfBounds, Message: "The GPU stopped the kernel when it jumped outside its code.", Fix: askSimulator},
	C.CUDA_ERROR_HARDWARE_STACK_ERROR: {
		Kind: finding.Limit, Message: "The GPU stopped the kernel when a thread's stack overflowed.", Fix: "Bound the recursion."},
	C.CUDA_ERROR_LAUNCH_TIMEOUT: {
		Kind: finding.Limit, Message: "The display's watchdog stopped the kernel for running too long.", Fix: "Use a smaller size."},
	C.CUDA_ERROR_ASSERT: {
		Kind: finding.Assert, Message: "An assertion in the kernel failed.", Fix: askSimulator},
	C.CUDA_ERROR_ILLEGAL_INSTRUCTION: {
		Kind: finding.Assert, Message: "The GPU stopped the kernel at an illegal instruction.", Fix: askSimulator},
	C.CUDA_ERROR_LAUNCH_FAILED: {
		Kind: finding.Assert, Message: "The GPU stopped the kernel at a trap or an illegal access.", Fix: askSimulator},
}

// captureOutput returns what a launch prints. The driver writes a kernel's printf
// to C's standard output and its failed assertions to standard error, and cannot
// be told otherwise, so both lead to a file in memory until the launch has ended.
func captureOutput(launch func()) (printed []byte, err error) {
	fd, err := unix.MemfdCreate("printf", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "printf")
	defer func() { err = errors.Join(err, file.Close()) }()

	for _, stream := range []int{unix.Stdout, unix.Stderr} {
		original, failed := unix.FcntlInt(uintptr(stream), unix.F_DUPFD_CLOEXEC, 0)
		if failed != nil {
			return nil, failed
		}
		defer func() { err = errors.Join(err, unix.Dup3(original, stream, 0), unix.Close(original)) }()
		if err := unix.Dup3(fd, stream, 0); err != nil {
			return nil, err
		}
	}
	launch()
	C.fflush(nil)
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	return io.ReadAll(file)
}
