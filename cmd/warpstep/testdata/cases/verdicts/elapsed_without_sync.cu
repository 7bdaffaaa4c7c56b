#include <cstdio>
__global__ void k(float* a) {
  float x = a[threadIdx.x];
  for (int i = 0; i < 100000; i++) x = x * 1.0001f + 1;
  a[threadIdx.x] = x;
}
int main() {
  float* a;
  cudaMalloc(&a, 128);
  cudaMemset(a, 0, 128);
  cudaEvent_t s, e;
  cudaEventCreate(&s);
  cudaEventCreate(&e);
  cudaEventRecord(s);
  k<<<1, 32>>>(a);
  cudaEventRecord(e);  // @record
  float ms = 0;
  cudaError_t r = cudaEventElapsedTime(&ms, s, e);  // @elapsed
  printf("%s %f\n", cudaGetErrorName(r), ms);
  cudaDeviceSynchronize();
  return ms == 0;
}

//: run FILE
//: exit 1
//: says cudaErrorNotReady 0.0
//: says api elapsed_without_sync.cu:@elapsed .* recorded on line @record
//: says Call cudaEventSynchronize
//: fix float ms = 0; => cudaEventSynchronize(e); float ms = 0;
