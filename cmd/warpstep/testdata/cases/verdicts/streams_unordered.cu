#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
__global__ void fill(float* a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] = i;
}
__global__ void twice(const float* a, float* b, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) b[i] = 2 * a[i];
}
int main() {
  const int n = 1024;
  float *a, *b, h[n];
  cudaMalloc(&a, n * 4);
  cudaMalloc(&b, n * 4);
  cudaMemset(a, 0, n * 4);
  cudaDeviceSynchronize();
  cudaStream_t s1, s2;
  cudaStreamCreate(&s1);
  cudaStreamCreate(&s2);
  fill<<<4, 256, 0, s1>>>(a, n);  // @fill
  twice<<<4, 256, 0, s2>>>(a, b, n);  // @twice
  cudaDeviceSynchronize();
  cudaMemcpy(h, b, n * 4, cudaMemcpyDeviceToHost);
  printf("%g\n", h[5]);
  return h[5] != 10;
}

//: run FILE
//: exit 1
//: says race streams_unordered.cu:@twice Here twice reads a, and nothing makes it wait for fill on line @fill
//: fix twice<<<4, 256, 0, s2>>> => cudaEvent_t e; cudaEventCreate(&e); cudaEventRecord(e, s1); cudaStreamWaitEvent(s2, e); twice<<<4, 256, 0, s2>>>
