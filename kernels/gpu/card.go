//go:build linux && cgo

package gpu

// #include "driver.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// Built says whether this build has the GPU back end.
const Built = true

// card is a CUDA context. The driver keeps the current context by thread, so
// every call into it is handed to one goroutine that is locked to its thread.
type card struct {
	properties device.Properties
	driver     Version
	calls      chan func()
	unusable   error // why no more calls can be made

	context    C.CUcontext
	start, end C.CUevent
	blas       *blas // nil until it is needed
	arrays     []access.Array
}

// Open returns the first card that CUDA_VISIBLE_DEVICES allows.
func Open() (Device, error) {
	c, err := open(0)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func open(index int) (*card, error) {
	driver, err := startDriver()
	if err != nil {
		return nil, err
	}
	c := &card{driver: driver, calls: make(chan func())}
	go func() {
		runtime.LockOSThread()
		for call := range c.calls {
			call()
		}
	}()
	if err := c.do(func() error { return c.create(index) }); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// do runs the call on the context's thread.
func (c *card) do(call func() error) error {
	if c.unusable != nil {
		return c.unusable
	}
	done := make(chan error)
	c.calls <- func() { done <- call() }
	return <-done
}

func (c *card) create(index int) (err error) {
	var ordinal C.CUdevice
	if err := check(C.call_cuDeviceGet(&ordinal, C.int(index))); err != nil {
		return fmt.Errorf("%w: %w", ErrNoGPU, err)
	}
	if c.properties, err = readProperties(ordinal); err != nil {
		return fmt.Errorf("reading the GPU's properties: %w", err)
	}
	if err := c.supports(oldestCapability, ""); err != nil {
		return err
	}
	var context C.CUcontext
	if err := check(C.call_cuCtxCreate_v2(&context, 0, ordinal)); err != nil { //nolint:gocritic // it objects to cgo's own pointer check
		return fmt.Errorf("the %s cannot take another program: %w", c.properties.Name, err)
	}
	var start, end C.CUevent
	err = errors.Join(check(C.call_cuEventCreate(&start, 0)), check(C.call_cuEventCreate(&end, 0))) //nolint:gocritic // it objects to cgo's own pointer check
	c.context, c.start, c.end = context, start, end
	return err
}

func (c *card) Properties() device.Properties { return c.properties }

func (c *card) Driver() Version { return c.driver }

func (c *card) Alloc(buffer device.Buffer) (device.Ptr, error) {
	var at C.CUdeviceptr
	err := c.do(func() error {
		// The driver refuses an empty allocation, though an empty matrix is legal.
		err := check(C.call_cuMemAlloc_v2(&at, C.size_t(max(buffer.Bytes, 1))))
		var unused, total C.size_t
		if errors.Is(err, device.ErrOutOfMemory) && C.call_cuMemGetInfo_v2(&unused, &total) == C.CUDA_SUCCESS {
			return fmt.Errorf("%w: %s needs %d MiB, and the %s has %d MiB free of %d MiB", device.ErrOutOfMemory,
				buffer.Name, (buffer.Bytes-1)>>20+1, c.properties.Name, unused>>20, total>>20)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	c.arrays = append(c.arrays, access.Array{
		Name: buffer.Name, Space: ptx.Global, Base: uint64(at), Bytes: buffer.Bytes,
		ElementBytes: buffer.ElementBytes, Columns: buffer.Columns,
	})
	return device.Ptr(at), nil
}

func (c *card) Free(at device.Ptr) error {
	c.arrays = slices.DeleteFunc(c.arrays, func(a access.Array) bool { return a.Base == uint64(at) })
	return c.release(func() C.CUresult { return C.call_cuMemFree_v2(C.CUdeviceptr(at)) })
}

// release gives something back to the driver. A lost context holds nothing.
func (c *card) release(call func() C.CUresult) error {
	if err := c.do(func() error { return check(call()) }); c.unusable == nil {
		return err
	}
	return nil
}

func (c *card) Write(dst device.Ptr, src []byte) error {
	return c.transfer("writing", dst, len(src), func() C.CUresult {
		return C.call_cuMemcpyHtoD_v2(C.CUdeviceptr(dst), unsafe.Pointer(&src[0]), C.size_t(len(src)))
	})
}

func (c *card) Read(dst []byte, src device.Ptr) error {
	return c.transfer("reading", src, len(dst), func() C.CUresult {
		return C.call_cuMemcpyDtoH_v2(unsafe.Pointer(&dst[0]), C.CUdeviceptr(src), C.size_t(len(dst)))
	})
}

func (c *card) Fill(dst device.Ptr, value byte, bytes int) error {
	return c.transfer("filling", dst, bytes, func() C.CUresult {
		return C.call_cuMemsetD8_v2(C.CUdeviceptr(dst), C.uchar(value), C.size_t(bytes))
	})
}

// transfer waits for its end. The driver may return from a fill, or a copy to the
// card, while that is under way, and our streams do not wait for the default one.
func (c *card) transfer(doing string, at device.Ptr, bytes int, call func() C.CUresult) error {
	if bytes == 0 {
		return nil
	}
	if err := c.do(func() error { return cmp.Or(check(call()), check(C.call_cuStreamSynchronize(nil))) }); err != nil {
		return fmt.Errorf("%s %d bytes at %#x on the GPU: %w", doing, bytes, at, err)
	}
	return nil
}

// Close frees all that the context holds: memory, modules and events.
func (c *card) Close() error {
	if errors.Is(c.unusable, os.ErrClosed) {
		return nil
	}
	err := c.release(func() C.CUresult {
		if c.context == nil {
			return C.CUDA_SUCCESS
		}
		c.blas.close()
		return C.call_cuCtxDestroy_v2(c.context)
	})
	c.unusable = fmt.Errorf("the GPU: %w", os.ErrClosed)
	close(c.calls)
	return err
}

var swizzles = map[int]C.CUtensorMapSwizzle{
	0: C.CU_TENSOR_MAP_SWIZZLE_NONE, 32: C.CU_TENSOR_MAP_SWIZZLE_32B, 64: C.CU_TENSOR_MAP_SWIZZLE_64B, 128: C.CU_TENSOR_MAP_SWIZZLE_128B,
}

func (c *card) EncodeTensorMap(m device.TensorMap) ([]byte, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	const maxRank = 5
	var sides, strides [maxRank]C.uint64_t
	var box [maxRank]C.uint32_t
	for i := range m.Sides {
		sides[i], box[i] = C.uint64_t(m.Sides[i]), C.uint32_t(m.Box[i])
	}
	for i, stride := range m.StrideBytes {
		strides[i] = C.uint64_t(stride)
	}
	encoded := make([]byte, device.TensorMapBytes)
	err := c.do(func() error {
		return check(C.encode_tensor_map(unsafe.Pointer(&encoded[0]), C.CUtensorMapDataType(m.Element), C.uint32_t(len(m.Sides)),
			C.CUdeviceptr(m.Base), &sides[0], &strides[0], &box[0], swizzles[m.SwizzleBytes]))
	})
	if err != nil {
		return nil, fmt.Errorf("making a tensor map on the %s: %w", c.properties.Name, err)
	}
	return encoded, nil
}
