#include <cstdio>
const char *pattern = "data/*.bin";
__global__ void k(float *a) { a[threadIdx.x] = 1; }
int main() {
  float *d;
  cudaMalloc(&d, 128);
  k<<<1, 32>>>(d);
  cudaDeviceSynchronize();
  puts(pattern);
  return 0;
}

//: run FILE
//: says PASS no findings
//: says data/\*.bin
