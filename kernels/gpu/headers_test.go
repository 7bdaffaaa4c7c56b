package gpu_test

import (
	"fmt"
	"testing"

	"warpstep/kernels/internal/devicetest"
	"warpstep/sim/device"
)

// C refuses to declare a function again with another type. A name that the header
// turns into a longer one, such as its _v2, is a symbol of an older version.
const same = `
#define SAME_VALUE(name, value) _Static_assert(name == value, #name);
#define TEXT(name) #name
#define EXPANDED(name) TEXT(name)
#define SAME_TYPE(name, parameters, arguments) \
  _Static_assert(sizeof #name == sizeof EXPANDED(name), #name); extern __typeof__(name) name; RESULT name parameters;
`

func TestDeclarationsMatchTheDrivers(t *testing.T) {
	devicetest.Compiles(t, "c", same+`
#include <cuda.h>
#include "driver.h"
#define RESULT CUresult
DRIVER_CONSTANTS(SAME_VALUE)
#if CUDA_VERSION < 13000 // we call the versions of the oldest driver that we support, which later ones keep
DRIVER_FUNCTIONS(SAME_TYPE)
#endif
_Static_assert(sizeof(CUresult) == sizeof(int) && sizeof(CUdevice) == sizeof(int) && sizeof(CUdeviceptr) == 8, "sizes");
struct ours { COPY_FIELDS(COPY_FIELD) };
#define SAME_PLACE(type, name) _Static_assert(offsetof(struct ours, name) == offsetof(CUDA_MEMCPY2D, name), #name);
COPY_FIELDS(SAME_PLACE)
_Static_assert(sizeof(struct ours) == sizeof(CUDA_MEMCPY2D), "the size of a copy");
`+fmt.Sprintf(`SAME_VALUE(sizeof(CUtensorMap), %d) SAME_VALUE(CU_TENSOR_MAP_DATA_TYPE_UINT8, %d) SAME_VALUE(CU_TENSOR_MAP_DATA_TYPE_FLOAT16, %d)
SAME_VALUE(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, %d) SAME_VALUE(CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, %d)`,
		device.TensorMapBytes, device.TensorUint8, device.TensorFloat16, device.TensorFloat32, device.TensorBfloat16), devicetest.CUDAHeaders(t)...)
}

func TestDeclarationsMatchCUBLASs(t *testing.T) {
	devicetest.Compiles(t, "c", same+`
#include <cublas_v2.h>
#include <cublasXt.h>
#include "cublas.h"
#define RESULT cublasStatus_t
CUBLAS_CONSTANTS(SAME_VALUE)
CUBLAS_FUNCTIONS(SAME_TYPE)
`, devicetest.CUBLASHeaders(t)...)
}
