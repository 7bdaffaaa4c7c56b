#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
__global__ void f(const int *v, int *out) {
  __shared__ int m;
  if (threadIdx.x == 0) m = 0;
  __syncthreads();
  atomicMax(&m, v[threadIdx.x]);
  // BUG: __syncthreads() is missing here
  out[threadIdx.x] = m - v[threadIdx.x];
}
int main() {
  int v[256], *d, *o;
  for (int i = 0; i < 256; i++) v[i] = 255 - i;
  cudaMalloc(&d, 1024);
  cudaMalloc(&o, 1024);
  cudaMemcpy(d, v, 1024, cudaMemcpyHostToDevice);
  f<<<1, 256>>>(d, o);
  cudaMemcpy(v, o, 1024, cudaMemcpyDeviceToHost);
  printf("%d\n", v[200]);
  return v[200] != 200;
}

//: run FILE
//: exit 1
//: says race .*Put __syncthreads\(\) after the atomic
//: fix out[threadIdx.x] = => __syncthreads(); out[threadIdx.x] =
