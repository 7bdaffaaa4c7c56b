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
	"syscall"
	"time"
	"unsafe"

	"warpstep/kernels/gpu/stream"
	"warpstep/kernels/internal/parallel"
	"warpstep/sim/device"
)

// OpenStreaming returns one of the cards that CUDA_VISIBLE_DEVICES allows, counted from 0.
func OpenStreaming(ordinal int) (stream.Device, error) {
	c, err := open(ordinal)
	if err != nil {
		return nil, err
	}
	return &streaming{card: c, pinned: map[*byte][]byte{}}, nil
}

type streaming struct {
	*card
	failure error            // the first of any stream; only the context's thread touches it
	pinned  map[*byte][]byte // whole mappings, by their starts
}

// unlessFailed makes a call on the context's thread, and gives the first failure so far.
func (d *streaming) unlessFailed(call func() error) error {
	return d.do(func() error {
		if d.failure == nil {
			d.failure = call()
		}
		return d.failure
	})
}

type queue struct {
	device *streaming
	handle C.CUstream
	events []C.CUevent
}

func (d *streaming) NewStream() stream.Stream {
	q := &queue{device: d}
	q.add(func() error {
		var handle C.CUstream
		err := check(C.call_cuStreamCreate(&handle, C.CU_STREAM_NON_BLOCKING)) //nolint:gocritic // it objects to cgo's own pointer check
		q.handle = handle
		return err
	})
	return q
}

// add leaves any failure for the next wait to report.
func (q *queue) add(call func() error) { _ = q.device.unlessFailed(call) }

func (q *queue) Upload(dst device.Ptr, src stream.Rows) { q.copyRows(src, dst, 1) }

func (q *queue) Download(dst stream.Rows, src device.Ptr) { q.copyRows(dst, src, 0) }

func (q *queue) copyRows(host stream.Rows, at device.Ptr, toDevice C.int) {
	q.add(func() error {
		return check(C.queue_copy(q.handle, toDevice, unsafe.Pointer(unsafe.SliceData(host.Data)), C.CUdeviceptr(at),
			C.size_t(host.Count), C.size_t(host.RowBytes), C.size_t(host.StrideBytes)))
	})
}

func (q *queue) Launch(loaded device.Module, launch device.Launch) {
	q.add(func() error {
		c, err := q.device.prepareQueued(Step{loaded, launch})
		if err != nil {
			return err
		}
		c.stream = q.handle
		return c.queue()
	})
}

func (q *queue) Await(other stream.Event) {
	q.add(func() error { return check(C.call_cuStreamWaitEvent(q.handle, other.(*event).handle, 0)) })
}

func (q *queue) Record() stream.Event {
	e := &event{device: q.device}
	e.failure = q.device.unlessFailed(func() error {
		// Waiting for it must not spin, since the host's cores have work of their own.
		var handle C.CUevent
		if err := check(C.call_cuEventCreate(&handle, C.CU_EVENT_BLOCKING_SYNC)); err != nil { //nolint:gocritic // it objects to cgo's own pointer check
			return err
		}
		e.handle, q.events = handle, append(q.events, handle)
		return check(C.call_cuEventRecord(handle, q.handle))
	})
	return e
}

func (q *queue) Close() error {
	return q.device.do(func() error {
		if q.handle == nil {
			return q.device.failure
		}
		err := check(C.call_cuStreamSynchronize(q.handle))
		for _, handle := range q.events {
			err = cmp.Or(err, check(C.call_cuEventDestroy_v2(handle)))
		}
		return cmp.Or(q.device.failure, err, check(C.call_cuStreamDestroy_v2(q.handle)))
	})
}

type event struct {
	device  *streaming
	handle  C.CUevent
	failure error // of the work that was queued before it
}

// Wait blocks the caller's thread, so that the context's own can go on queueing.
func (e *event) Wait() error {
	if e.failure != nil {
		return e.failure
	}
	return check(C.await_event(e.device.context, e.handle))
}

func (e *event) Since(earlier stream.Event) (elapsed time.Duration, err error) {
	start, ok := earlier.(*event)
	if !ok {
		return 0, errors.New("the events are of different devices")
	}
	err = e.device.unlessFailed(func() (err error) {
		elapsed, err = between(start.handle, e.handle)
		return err
	})
	return elapsed, err
}

// Pin maps its own pages, because the driver's allocator takes nine times as long:
// it clears small pages, on one core.
func (d *streaming) Pin(bytes int) ([]byte, error) {
	pages, err := syscall.Mmap(-1, 0, max(bytes, 1), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANONYMOUS)
	if err == nil {
		err = d.register(pages)
	}
	if err != nil {
		return nil, fmt.Errorf("pinning %d MiB of host memory: %w", bytes>>20, err)
	}
	d.pinned[&pages[0]] = pages
	return pages[:bytes], nil
}

func (d *streaming) register(pages []byte) error {
	_ = syscall.Madvise(pages, syscall.MADV_HUGEPAGE) // only a hint
	parallel.For(len(pages), runtime.GOMAXPROCS(0), func(from, to int) {
		for ; from < to; from += os.Getpagesize() {
			pages[from] = 0
		}
	})
	err := d.do(func() error {
		return check(C.call_cuMemHostRegister_v2(unsafe.Pointer(&pages[0]), C.size_t(len(pages)), 0))
	})
	if err != nil {
		return errors.Join(err, syscall.Munmap(pages))
	}
	return nil
}

func (d *streaming) Unpin(data []byte) error {
	start := unsafe.SliceData(data)
	defer delete(d.pinned, start)
	return errors.Join(d.release(func() C.CUresult { return C.call_cuMemHostUnregister(unsafe.Pointer(start)) }), syscall.Munmap(d.pinned[start]))
}

// Close also unpins whatever is left.
func (d *streaming) Close() (err error) {
	for _, pages := range d.pinned {
		err = errors.Join(err, d.Unpin(pages))
	}
	return errors.Join(err, d.card.Close())
}
