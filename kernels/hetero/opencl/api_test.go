package opencl

import (
	"os"
	"testing"

	"warpstep/kernels/internal/devicetest"
)

const headerCheck = `
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include "api.h"
#define SAME_VALUE(name, value) _Static_assert(name == value, #name);
#define SAME_TYPE(result, name, parameters, arguments) extern __typeof__(name) name; result name parameters;
OPENCL_CONSTANTS(SAME_VALUE)
OPENCL_FUNCTIONS(SAME_TYPE)
`

func TestDeclarationsMatchKhronos(t *testing.T) {
	if _, err := os.Stat("/usr/include/CL/cl.h"); err != nil {
		t.Skip("the OpenCL headers are not installed")
	}
	devicetest.Compiles(t, "c", headerCheck)
}
