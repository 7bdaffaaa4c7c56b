//go:build linux && cgo

package gpu

// #include "cublas.h"
import "C"

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"time"
	"unsafe"

	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// blas is cuBLAS's state for one context.
type blas struct {
	handle  C.cublasHandle_t
	version Version
}

var inputTypes = map[ptx.Type]C.cudaDataType{
	ptx.F16: C.CUDA_R_16F, ptx.BF16: C.CUDA_R_16BF, ptx.F32: C.CUDA_R_32F, ptx.F64: C.CUDA_R_64F,
}

// cublasCandidates lists the files that may be cuBLAS, the newest version first.
// A bare name is for the dynamic linker to find.
func cublasCandidates(newest int) []string {
	roots := []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), os.Getenv("CONDA_PREFIX"), os.Getenv("VIRTUAL_ENV")}
	for _, program := range []string{"nvcc", "python3"} {
		if path, err := exec.LookPath(program); err == nil {
			roots = append(roots, filepath.Dir(filepath.Dir(path)))
		}
	}
	roots = append(roots, "/usr/local/cuda*", "/opt/cuda")

	var candidates []string
	for major := newest; major >= 11; major-- {
		name := fmt.Sprint("libcublas.so.", major)
		candidates = append(candidates, name)
		for _, root := range roots {
			for _, folder := range []string{"lib64", "lib", "lib/python3*/site-packages/nvidia/*/lib"} {
				if filepath.IsAbs(root) {
					found, _ := filepath.Glob(filepath.Join(root, folder, name)) // a malformed root holds nothing
					candidates = append(candidates, found...)
				}
			}
		}
	}
	return candidates
}

// bindCUBLAS opens cuBLAS, once for the process. One that is newer than the
// driver would load but not start, so it is passed over.
var bindCUBLAS = sync.OnceValue(func() error {
	driver, err := startDriver()
	if err != nil {
		return err
	}
	newest := min(driver.Major, 13)
	for _, path := range cublasCandidates(newest) {
		if library := openLibrary(path); library != nil && C.bind_cublas(library) == nil {
			return nil
		}
	}
	return fmt.Errorf("%w: found none of versions 11 to %d; install the CUDA toolkit, or set CUDA_HOME to its folder", ErrNoCUBLAS, newest)
})

func checkCUBLAS(result C.cublasStatus_t) error {
	switch result {
	case C.CUBLAS_STATUS_SUCCESS:
		return nil
	case C.CUBLAS_STATUS_ALLOC_FAILED:
		return fmt.Errorf("%w: cuBLAS has no room to work in", device.ErrOutOfMemory)
	}
	return fmt.Errorf("cuBLAS failed with status %d", int(result))
}

func (c *card) startCUBLAS() error {
	if c.blas != nil {
		return nil
	}
	if err := bindCUBLAS(); err != nil {
		return err
	}
	var handle C.cublasHandle_t
	if err := checkCUBLAS(C.call_cublasCreate_v2(&handle)); err != nil { //nolint:gocritic // it objects to cgo's own pointer check
		return fmt.Errorf("%w: it did not start: %w", ErrNoCUBLAS, err)
	}
	var major, minor C.int
	C.call_cublasGetProperty(C.MAJOR_VERSION, &major)
	C.call_cublasGetProperty(C.MINOR_VERSION, &minor)
	c.blas = &blas{handle, Version{int(major), int(minor)}}
	return nil
}

func (b *blas) close() {
	if b != nil {
		C.call_cublasDestroy_v2(b.handle)
	}
}

func (c *card) CUBLAS() (Version, error) {
	if err := c.do(c.startCUBLAS); err != nil {
		return Version{}, err
	}
	return c.blas.version, nil
}

func (c *card) Multiply(ctx context.Context, product GEMM) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return c.do(func() error {
		_, err := c.measure(func() error { return c.queueProduct(product) }, 1)
		return err
	})
}

func (c *card) queueProduct(g GEMM) error {
	input, known := inputTypes[g.Input]
	if !known || max(g.M, g.N, g.K) > math.MaxInt32 {
		return fmt.Errorf("%w for a %d×%d×%d product of %v", ErrNoCUBLAS, g.M, g.N, g.K, g.Input)
	}
	if err := c.startCUBLAS(); err != nil {
		return err
	}
	return checkCUBLAS(C.queue_gemm(c.blas.handle, C.int(g.M), C.int(g.N), C.int(g.K),
		C.double(g.Alpha), C.ulonglong(g.A), C.ulonglong(g.B), input, C.double(g.Beta), C.ulonglong(g.C)))
}

// TimeCUBLASXt has cuBLASXt compute a product on the first card, in square blocks
// of the given side. It hands the caller a function that does so once and gives the time.
func TimeCUBLASXt(p HostGEMM, block int, use func(once func() (time.Duration, error)) error) error {
	if err := bindCUBLAS(); err != nil {
		return err
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // and never unlocked, since cuBLASXt leaves its own context on the thread
		done <- timeCUBLASXt(p, block, use)
	}()
	return <-done
}

func timeCUBLASXt(p HostGEMM, block int, use func(func() (time.Duration, error)) error) error {
	var handle C.cublasXtHandle_t
	if err := checkCUBLAS(C.call_cublasXtCreate(&handle)); err != nil { //nolint:gocritic // it objects to cgo's own pointer check
		return err
	}
	defer C.call_cublasXtDestroy(handle)
	var first C.int
	if err := cmp.Or(checkCUBLAS(C.call_cublasXtDeviceSelect(handle, 1, &first)), checkCUBLAS(C.call_cublasXtSetBlockDim(handle, C.int(block)))); err != nil {
		return err
	}
	return use(func() (time.Duration, error) {
		began := time.Now()
		err := checkCUBLAS(C.host_gemm(handle, inputTypes[p.Input], C.size_t(p.M), C.size_t(p.N), C.size_t(p.K), C.double(p.Alpha),
			unsafe.Pointer(&p.A[0]), C.size_t(p.LDA), unsafe.Pointer(&p.B[0]), C.size_t(p.LDB), C.double(p.Beta), unsafe.Pointer(&p.C[0]), C.size_t(p.LDC)))
		return time.Since(began), err
	})
}
