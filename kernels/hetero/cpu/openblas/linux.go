//go:build linux && cgo

package openblas

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>

enum { ROW_MAJOR = 101, NO_TRANSPOSE = 111 };  // as in cblas.h

#define GEMM(name, T) void (*name)(int, int, int, int, int, int, T, const T *, int, const T *, int, T, T *, int)
static GEMM(sgemm, float);
static GEMM(dgemm, double);

// Returns OpenBLAS's description of itself, or NULL if it is not there.
static const char *start(int threads) {
  void *library = dlopen("libopenblas.so.0", RTLD_LAZY);
  if (!library) return 0;
  void (*set_threads)(int) = dlsym(library, "openblas_set_num_threads");
  char *(*config)(void) = dlsym(library, "openblas_get_config");
  sgemm = dlsym(library, "cblas_sgemm");
  dgemm = dlsym(library, "cblas_dgemm");
  if (!set_threads || !config || !sgemm || !dgemm) return 0;
  set_threads(threads);
  return config();
}

static void multiply(int bytes, int m, int n, int k, double alpha, void *a, int lda, void *b, int ldb, double beta, void *c, int ldc) {
  if (bytes == sizeof(double))
    dgemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  else
    sgemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}
*/
import "C"

import (
	"fmt"
	"unsafe"

	"warpstep/kernels/hetero/host"
)

// Open gives OpenBLAS's product on so many threads, and its version and kernels.
func Open[T host.Real](threads int) (multiply func(host.Product[T]), config string, err error) {
	text := C.start(C.int(threads))
	if text == nil {
		return nil, "", fmt.Errorf("%w: libopenblas.so.0 is not installed", ErrAbsent)
	}
	return func(p host.Product[T]) {
		size := p.Size()
		C.multiply(C.int(host.Element[T]().Bytes()), C.int(size.M), C.int(size.N), C.int(size.K), C.double(p.Alpha),
			unsafe.Pointer(&p.A.Data[0]), C.int(p.A.Stride), unsafe.Pointer(&p.B.Data[0]), C.int(p.B.Stride),
			C.double(p.Beta), unsafe.Pointer(&p.C.Data[0]), C.int(p.C.Stride))
	}, C.GoString(text), nil
}
