#include <cstdio>

__global__ void reverse(int *v) {
  __shared__ int s[64];
  s[threadIdx.x] = threadIdx.x;          // @store
  v[threadIdx.x] = s[63 - threadIdx.x];  // @load
}

int main() {
  int *v, first;
  cudaMalloc(&v, 64 * sizeof(int));
  reverse<<<1, 64>>>(v);
  cudaMemcpy(&first, v, sizeof(int), cudaMemcpyDeviceToHost);
  return first != 63;
}

//: run FILE
//: exit 1
//: says Put __syncthreads\(\) after the store on line @store and before the load on line @load
//: fix v[threadIdx.x] = => __syncthreads(); v[threadIdx.x] =
