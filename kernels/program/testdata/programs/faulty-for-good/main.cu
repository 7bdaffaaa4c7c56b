// Which calls still work after a kernel's fault. A reset does not end it.
#include <stdio.h>
#define SHOW(call) (printf("%s: %s", #call, cudaGetErrorName(call)), printf(" / %d\n", cudaGetLastError()))

__global__ void store(int *p) { *p = 1; }

int main() {
  int *d, *pinned, n;
  size_t size;
  cudaStream_t stream;
  cudaEvent_t event, other;
  cudaDeviceProp prop;
  cudaPointerAttributes a;
  cudaMalloc(&d, 128), cudaMallocHost(&pinned, 128);
  cudaStreamCreate(&stream), cudaEventCreate(&event), cudaEventCreate(&other);

  store<<<1, 1>>>(nullptr);
  SHOW(cudaStreamSynchronize(0));
  SHOW(cudaPeekAtLastError());
  SHOW(cudaSetDevice(0));
  SHOW(cudaGetDevice(&n));
  SHOW(cudaGetDeviceProperties(&prop, 0));
  SHOW(cudaDeviceGetAttribute(&n, cudaDevAttrWarpSize, 0));
  SHOW(cudaMemGetInfo(&size, &size));
  SHOW(cudaEventRecord(event));
  SHOW(cudaEventDestroy(other));
  SHOW(cudaStreamDestroy(stream));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFreeHost(pinned));
  SHOW(cudaPointerGetAttributes(&a, d));
  SHOW(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
  SHOW(cudaDeviceReset());
  SHOW(cudaMalloc(&d, 4));
  SHOW(cudaDeviceSynchronize());
}
