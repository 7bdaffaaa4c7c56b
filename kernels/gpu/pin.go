//go:build linux && cgo

package gpu

// #include "driver.h"
import "C"

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"warpstep/kernels/internal/parallel"
)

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
