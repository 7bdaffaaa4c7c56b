// Read before each CUDA file.
#pragma once
#include <cuda_runtime.h>

// A copy between typed pointers takes these overloads. Once they are inlined, the
// compiler can often tell how much room the host's array has, wherever it lives.
#if defined(__clang__) || __GNUC__ >= 12
#define WS_ROOM(at) __builtin_dynamic_object_size(at, 0)
#else
#define WS_ROOM(at) __builtin_object_size(at, 0)
#endif
#define WS_COPY template <class WsTo, class WsFrom> inline __attribute__((always_inline)) cudaError_t
extern "C" cudaError_t warpstepCopy(void *, size_t, const void *, size_t, size_t, cudaMemcpyKind, cudaStream_t, bool);
WS_COPY cudaMemcpy(WsTo *to, WsFrom *from, size_t bytes, cudaMemcpyKind kind) {
  return warpstepCopy(to, WS_ROOM(to), from, WS_ROOM(from), bytes, kind, 0, true);
}
WS_COPY cudaMemcpyAsync(WsTo *to, WsFrom *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream = 0) {
  return warpstepCopy(to, WS_ROOM(to), from, WS_ROOM(from), bytes, kind, stream, false);
}

// What CUDA 13 took away, and courses still use.
#if CUDART_VERSION >= 13000
extern "C" cudaError_t cudaThreadSynchronize(void);
extern "C" cudaError_t cudaThreadExit(void);

// These two took a device's number, or cudaCpuDeviceId.
inline cudaError_t cudaMemPrefetchAsync(const void *at, size_t bytes, int, cudaStream_t stream = 0) {
  return cudaMemPrefetchAsync(at, bytes, cudaMemLocation{cudaMemLocationTypeDevice, 0}, 0, stream);
}
inline cudaError_t cudaMemAdvise(const void *at, size_t bytes, cudaMemoryAdvise advice, int) {
  return cudaMemAdvise(at, bytes, advice, cudaMemLocation{cudaMemLocationTypeDevice, 0});
}

// A struct cannot be given more fields, so those that cudaDeviceProp lost move
// into others that mean nothing here.
#define clockRate gpuPciDeviceID
#define memoryClockRate gpuPciSubsystemID
#define deviceOverlap hostNumaMultinodeIpcSupported
#define kernelExecTimeoutEnabled mpsEnabled
#define computeMode deviceNumaId
#endif
