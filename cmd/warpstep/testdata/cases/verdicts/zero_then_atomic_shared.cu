#include <cuda_runtime.h>

#include <cstdio>
__global__ void count(int *out) {
  __shared__ int c;
  if (threadIdx.x == 0) c = 0;
  // BUG: __syncthreads() is missing here
  atomicAdd(&c, 1);
  __syncthreads();
  if (threadIdx.x == 0) *out = c;
}
int main() {
  int *a, h;
  cudaMalloc(&a, 4);
  count<<<1, 256>>>(a);
  cudaMemcpy(&h, a, 4, cudaMemcpyDeviceToHost);
  printf("%d\n", h);
  return h != 256;
}

//: run FILE
//: exit 1
//: says race .*Put __syncthreads\(\) between the store on line \d+ and the atomic
//: fix atomicAdd(&c, 1); => __syncthreads(); atomicAdd(&c, 1);
