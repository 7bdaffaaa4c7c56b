// Settings that can be read back, and what is not ready while a kernel runs.
#include <stdio.h>
#define SHOW(call) (printf("%s: %s", #call, cudaGetErrorName(call)), printf(" / %d\n", cudaGetLastError()))

__global__ void slow(float *x) {
  float value = *x;
  for (int i = 0; i < 1000000; i++) value = value * 0.5f + 1;
  *x = value;
}

int main() {
  size_t limit;
  for (int which = cudaLimitStackSize; which <= cudaLimitMallocHeapSize; which++) cudaDeviceGetLimit(&limit, cudaLimit(which)), printf("%zu\n", limit);
  cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20), cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize);
  cudaFuncCache cache;
  cudaDeviceSetCacheConfig(cudaFuncCachePreferL1), cudaDeviceGetCacheConfig(&cache);
  cudaStream_t stream;
  unsigned deviceFlags, streamFlags;
  int peer;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaStreamGetFlags(stream, &streamFlags), cudaGetDeviceFlags(&deviceFlags);
  SHOW(cudaDeviceCanAccessPeer(&peer, 0, 0));
  printf("%zu %d %u %u %d\n", limit, cache, streamFlags, deviceFlags, peer);

  float *x, time;
  cudaEvent_t start, stop;
  cudaMalloc(&x, 4), cudaMemsetAsync(x, 0, 4, stream), cudaEventCreate(&start), cudaEventCreate(&stop);
  cudaEventRecord(start, stream), slow<<<1, 1, 0, stream>>>(x), cudaEventRecordWithFlags(stop, stream);
  cudaError_t early[] = {cudaStreamQuery(stream), cudaGetLastError(), cudaEventQuery(stop), cudaGetLastError(),
                         cudaEventElapsedTime(&time, start, stop), cudaGetLastError(), cudaStreamQuery(0)};
  for (cudaError_t answer : early) printf("%d\n", answer);
  SHOW(cudaEventSynchronize(stop));
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaEventElapsedTime(&time, start, stop));
}
