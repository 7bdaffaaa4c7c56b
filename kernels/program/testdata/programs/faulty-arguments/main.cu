// Zero sizes, null pointers and unknown flags: each call's error, and then the last error.
#include <stdint.h>
#include <stdio.h>
#include <initializer_list>
#define SHOW(call) (printf("%s: %s", #call, cudaGetErrorName(call)), printf(" / %d\n", cudaGetLastError()))
#define VALUE(x) printf("%s = %lld\n", #x, (long long)(x))

__global__ void store(int *p) { *p = 1; }
__global__ void nothing() {}
__device__ int variable[4] = {7};

int main() {
  int host[64] = {}, *d, *pinned, *both, n;
  void *p;
  size_t size;
  float time;
  cudaStream_t stream;
  cudaEvent_t event, other;
  cudaDeviceProp prop;
  cudaPointerAttributes a;
  cudaFuncAttributes f;
  cudaMalloc(&d, 128), cudaMallocHost(&pinned, 128), cudaMallocManaged(&both, 128);
  cudaStreamCreate(&stream), cudaEventCreate(&event), cudaEventCreate(&other);

  p = host; SHOW(cudaMalloc(&p, 0)); VALUE(p == 0);
  p = host; SHOW(cudaMallocHost(&p, 0)); VALUE(p == 0);
  p = host; SHOW(cudaMallocManaged(&p, 0)); VALUE(p == 0);
  p = host; SHOW(cudaMallocAsync(&p, 0, stream)); VALUE(p == 0);
  p = host; size = 9; SHOW(cudaMallocPitch(&p, &size, 0, 4)); VALUE(p == 0); VALUE(size);
  p = host; size = 9; SHOW(cudaMallocPitch(&p, &size, 4, 0)); VALUE(p == 0); VALUE(size);
  SHOW(cudaMallocPitch(&p, &size, 513, 2)); VALUE(size);
  SHOW(cudaMallocPitch(&p, nullptr, 4, 4));
  SHOW(cudaMallocPitch(&p, &size, 1 << 20, size_t(1) << 44));
  p = host; SHOW(cudaMalloc(&p, SIZE_MAX)); VALUE(p == 0);
  p = host; SHOW(cudaMalloc(&p, size_t(1) << 40)); VALUE(p == 0);
  SHOW(cudaMallocManaged(&p, 4, 0));
  SHOW(cudaMallocManaged(&p, 4, 3));
  SHOW(cudaHostAlloc(&p, 4, 64));
  SHOW(cudaMallocHost((void **)nullptr, 4));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaFreeAsync(nullptr, stream));
  SHOW(cudaFreeHost(host));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemset(nullptr, 0, 4));
  SHOW(cudaMemset(pinned, 0, 4));
  SHOW(cudaMemset2D(d, 8, 0, 16, 2));
  SHOW(cudaMemset2D(d, 8, 0, 16, 1));
  SHOW(cudaMemcpy2D(d, 8, host, 8, 16, 1, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(d, 0, host, 0, 0, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(d, host, 0, cudaMemcpyKind(7)));
  SHOW(cudaMemcpy(d, nullptr, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(d, d, 128, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpyToSymbol(variable, host, 0));
  SHOW(cudaMemcpyToSymbol(variable, host, 4, 16));
  SHOW(cudaMemcpyToSymbol(variable, host, 4, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyFromSymbol(host, variable, 4, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpyFromSymbol(host, variable, 4, 0, cudaMemcpyDefault));
  SHOW(cudaGetSymbolSize(&size, host));
  SHOW(cudaGetSymbolAddress(&p, nullptr));
  SHOW(cudaHostRegister(nullptr, 4, 0));
  SHOW(cudaHostRegister(host, 0, 0));
  SHOW(cudaHostRegister(pinned, 4, 0));
  SHOW(cudaHostRegister(d, 4, 0));
  SHOW(cudaHostRegister(host, 128, 0));
  SHOW(cudaHostRegister(host, 128, 0));
  SHOW(cudaHostUnregister(host + 1));
  SHOW(cudaHostUnregister(host));
  SHOW(cudaHostUnregister(nullptr));
  SHOW(cudaHostUnregister(pinned));
  SHOW(cudaHostGetDevicePointer(&p, host, 0));
  SHOW(cudaHostGetDevicePointer(&p, pinned, 1));
  SHOW(cudaHostGetDevicePointer((void **)nullptr, pinned, 0));
  for (int *at : {(int *)0, host, d + 1, pinned + 1, both + 1}) {
    SHOW(cudaPointerGetAttributes(&a, at)); printf("%d %d %d %d\n", a.type, a.device, a.devicePointer == at, a.hostPointer == at);
  }
  SHOW(cudaPointerGetAttributes(nullptr, d));
  SHOW(cudaMemGetInfo(nullptr, nullptr));
#if CUDART_VERSION >= 13000
  cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};
#else
  int gpu = 0;
#endif
  SHOW(cudaMemPrefetchAsync(both, 128, gpu, 0));
  SHOW(cudaMemPrefetchAsync(d, 128, gpu, 0));
  SHOW(cudaMemPrefetchAsync(host, 128, gpu, 0));
  SHOW(cudaMemPrefetchAsync(both, 0, gpu, 0));
  SHOW(cudaMemAdvise(d, 128, cudaMemAdviseSetReadMostly, gpu));
  SHOW(cudaGetDeviceCount(nullptr));
  SHOW(cudaGetDevice(nullptr));
  SHOW(cudaSetDevice(-1));
  SHOW(cudaGetDeviceProperties(nullptr, 0));
  SHOW(cudaGetDeviceProperties(&prop, 1));
  SHOW(cudaDeviceGetAttribute(nullptr, cudaDevAttrWarpSize, 0));
  SHOW(cudaDeviceGetAttribute(&n, cudaDevAttrWarpSize, 1));
  SHOW(cudaDriverGetVersion(nullptr));
  SHOW(cudaRuntimeGetVersion(nullptr));
  SHOW(cudaSetDeviceFlags(cudaDeviceMapHost));
  SHOW(cudaDeviceGetStreamPriorityRange(&n, host)); VALUE(n); VALUE(host[0]);
  SHOW(cudaStreamCreate(nullptr));
  SHOW(cudaStreamCreateWithFlags((cudaStream_t *)&p, 2));
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cudaStreamDestroy(cudaStreamPerThread));
  SHOW(cudaStreamSynchronize(cudaStreamLegacy));
  SHOW(cudaStreamSynchronize(cudaStreamPerThread));
  SHOW(cudaStreamWaitEvent(stream, event, 0));
  SHOW(cudaStreamWaitEvent(stream, nullptr, 0));
  SHOW(cudaStreamAddCallback(stream, nullptr, nullptr, 0));
  SHOW(cudaLaunchHostFunc(stream, nullptr, nullptr));
  SHOW(cudaEventCreate(nullptr));
  SHOW(cudaEventCreateWithFlags((cudaEvent_t *)&p, 64));
  SHOW(cudaEventQuery(event));
  SHOW(cudaEventSynchronize(event));
  SHOW(cudaEventQuery(nullptr));
  SHOW(cudaEventSynchronize(nullptr));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaEventDestroy(nullptr));
  SHOW(cudaEventElapsedTime(&time, nullptr, event));
  cudaEventRecord(event), cudaEventRecord(other), cudaDeviceSynchronize();
  SHOW(cudaEventElapsedTime(nullptr, event, other));
  SHOW(cudaFuncGetAttributes(nullptr, store));
  SHOW(cudaFuncGetAttributes(&f, (const void *)nullptr));
  SHOW(cudaFuncGetAttributes(&f, store)); VALUE(f.ptxVersion); VALUE(f.binaryVersion); VALUE(f.preferredShmemCarveout);
  SHOW(cudaFuncSetAttribute(store, cudaFuncAttributeMaxDynamicSharedMemorySize, -1));
  SHOW(cudaFuncSetAttribute(store, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  SHOW(cudaLaunchKernel((void *)nothing, 1, 1, nullptr, 0, 0));
  SHOW(cudaLaunchKernel((void *)store, 1, 1, nullptr, 0, 0));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(nullptr, store, 32, 0));
  n = 9; SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, store, 0, 0)); VALUE(n);
  n = 9; SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, store, 2048, 0)); VALUE(n);
  n = 9; SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, store, 32, 65536)); VALUE(n);
  store<<<1, 1>>>(d); cudaEventRecord(other);
  cudaMemcpyToSymbol(variable, &(n = 3), 4);
  cudaSetDevice(5);
  SHOW(cudaDeviceReset());
  SHOW(cudaMemcpyFromSymbol(&n, variable, 4)); VALUE(n);
  SHOW(cudaFree(d));
}
