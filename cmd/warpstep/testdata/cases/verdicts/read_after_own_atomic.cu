#include <cuda_runtime.h>

#include <cstdio>
__global__ void mean(const float *v, float *total, float *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(total, v[i]);
  __syncthreads();  // BUG: this does not wait for the other blocks
  if (i == n - 1) *out = *total / n;
}
int main() {
  float v[1024], h, *d, *t, *o;
  for (float &x : v) x = 3;
  cudaMalloc(&d, 4096);
  cudaMalloc(&t, 4);
  cudaMalloc(&o, 4);
  cudaMemset(t, 0, 4);
  cudaMemcpy(d, v, 4096, cudaMemcpyHostToDevice);
  mean<<<4, 256>>>(d, t, o, 1024);
  cudaMemcpy(&h, o, 4, cudaMemcpyDeviceToHost);
  printf("%g\n", h);
  return h != 3;
}

//: run FILE
//: exit 1
//: says race .*Read the result of the atomics in a later launch, or on the host
//: fix if (i == n - 1) *out = *total / n; =>
//: fix cudaMemcpy(&h, o, 4, cudaMemcpyDeviceToHost); => cudaMemcpy(&h, t, 4, cudaMemcpyDeviceToHost); h /= 1024;
