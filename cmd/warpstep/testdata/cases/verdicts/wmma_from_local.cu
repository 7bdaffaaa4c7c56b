#include <cstdio>
#include <cuda_fp16.h>
#include <mma.h>
using namespace nvcuda::wmma;
__global__ void square(const signed char *bytes, float *out) {
  __align__(32) half wide[256];
  for (int i = 0; i < 256; i++) wide[i] = __float2half(bytes[i]);
  fragment<matrix_a, 16, 16, 16, half, row_major> l;
  fragment<matrix_b, 16, 16, 16, half, row_major> r;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0.f);
  load_matrix_sync(l, wide, 16);  // @load
  load_matrix_sync(r, wide, 16);
  mma_sync(sum, l, r, sum);
  store_matrix_sync(out, sum, 16, mem_row_major);
}
int main() {
  signed char *bytes;
  float *out, got;
  cudaMalloc(&bytes, 256);
  cudaMalloc(&out, 1024);
  cudaMemset(bytes, 1, 256);
  square<<<1, 32>>>(bytes, out);
  cudaMemcpy(&got, out, 4, cudaMemcpyDeviceToHost);
  printf("%g\n", got);
  return got != 16;
}

//: run FILE
//: exit 1
//: says out-of-bounds wmma_from_local.cu:@load .*WMMA cannot load from or store to local memory
//: says Fix: Keep the matrix in a __shared__ array
//: never trap
//: fix __align__(32) half => __shared__ __align__(32) half
//: fix int i = 0; i < 256; i++ => int i = threadIdx.x; i < 256; i += 32
//: fix fill_fragment => __syncwarp(); fill_fragment
