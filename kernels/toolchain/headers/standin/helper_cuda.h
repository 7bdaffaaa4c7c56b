// A stand-in for the header of NVIDIA's samples: checking calls, and choosing a device.
#pragma once
#include <cuda_runtime.h>
#include <stdint.h>

#include "helper_string.h"

#ifndef MAX
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#endif

inline const char *_cudaGetErrorEnum(cudaError_t error) { return cudaGetErrorName(error); }
inline const char *_cudaGetErrorEnum(int) { return "a library's error"; }

template <typename Status>
void warpstepCheck(Status status, const char *what, const char *file, int line) {
  if (!status) return;
  fprintf(stderr, "%s:%d: %s failed with CUDA error %d (%s)\n", file, line, what, int(status), _cudaGetErrorEnum(status));
  exit(EXIT_FAILURE);
}

#define checkCudaErrors(call) warpstepCheck((call), #call, __FILE__, __LINE__)
#define getLastCudaError(what) warpstepCheck(cudaGetLastError(), what, __FILE__, __LINE__)

// _ConvertSMVer2Cores is the number of FP32 lanes in an SM.
inline int _ConvertSMVer2Cores(int major, int minor) { return major == 7 || (major == 8 && minor == 0) ? 64 : 128; }

// There is one device.
inline int gpuGetMaxGflopsDeviceId() { return 0; }
inline int gpuDeviceInit(int) { return 0; }
inline int findCudaDevice(int, const char **) { return 0; }
