//go:build (linux || darwin) && cgo

#include <dlfcn.h>

#include "api.h"

#ifdef __APPLE__
#define LIBRARY "/System/Library/Frameworks/OpenCL.framework/OpenCL"
#else
#define LIBRARY "libOpenCL.so.1"
#endif

#define FORWARD(result, name, parameters, arguments) \
  static result(*found_##name) parameters;           \
  result call_##name parameters { return found_##name arguments; }
OPENCL_FUNCTIONS(FORWARD)

#define BIND(result, name, parameters, arguments) \
  if (!(found_##name = dlsym(library, #name))) return #name;

const char *bind_opencl(void) {
  void *library = dlopen(LIBRARY, RTLD_LAZY);
  if (!library) return LIBRARY;
  OPENCL_FUNCTIONS(BIND)
  return NULL;
}
