#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
__global__ void f(float* a) { a[threadIdx.x] = 7; }
int main() {
  float *h, *a;
  cudaMallocHost(&h, 128);
  cudaMalloc(&a, 128);
  cudaStream_t st;
  cudaStreamCreate(&st);
  f<<<1, 32, 0, st>>>(a);
  cudaMemcpyAsync(h, a, 128, cudaMemcpyDeviceToHost, st);  // @copy
  printf("%g\n", h[3]);  // @read
  int bad = h[3] != 7;
  cudaStreamSynchronize(st);
  return bad;
}

//: run FILE
//: exit 1
//: says race pinned_read_early.cu:@read The host reads h\[3\], but has not waited for the copy on line @copy
//: fix printf( => cudaStreamSynchronize(st); printf(
