#include <cuda_runtime.h>

#include <cstdio>
__global__ void sum(const float *v, float *total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i == 0) *total = 0;  // BUG: other blocks may already have added
  __syncthreads();
  atomicAdd(total, v[i]);
}
int main() {
  float v[1024], h, *d, *t;
  for (float &x : v) x = 1;
  cudaMalloc(&d, 4096);
  cudaMalloc(&t, 4);
  cudaMemcpy(d, v, 4096, cudaMemcpyHostToDevice);
  sum<<<4, 256>>>(d, t);
  cudaMemcpy(&h, t, 4, cudaMemcpyDeviceToHost);
  printf("%g\n", h);
  return h != 1024;
}

//: run FILE
//: exit 1
//: says race .*No barrier synchronizes different blocks.*cudaMemset
//: fix if (i == 0) *total = 0; =>
//: fix sum<<< => cudaMemset(t, 0, 4); sum<<<
