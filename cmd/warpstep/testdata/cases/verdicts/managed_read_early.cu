#include <cstdio>
__global__ void twice(int *v) { v[threadIdx.x] *= 2; }
int main() {
  int *v;
  cudaMallocManaged(&v, 128);
  for (int i = 0; i < 32; i++) v[i] = i;
  twice<<<1, 32>>>(v);  // @launch
  int got = v[21];  // @read
  cudaDeviceSynchronize();
  cudaFree(v);
  return got != 42;
}

//: run FILE
//: exit 1
//: says race managed_read_early.cu:@read The host reads v\[21\], but has not waited for twice on line @launch
//: fix int got => cudaDeviceSynchronize(); int got
