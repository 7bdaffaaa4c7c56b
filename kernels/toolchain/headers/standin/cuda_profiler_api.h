// A stand-in: there is no profiler to start or stop.
#pragma once
#include <cuda_runtime.h>

extern "C" cudaError_t cudaProfilerStart(void);
extern "C" cudaError_t cudaProfilerStop(void);
