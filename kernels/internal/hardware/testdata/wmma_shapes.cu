// No GEMM: one warp moves WMMA fragments of each shape and layout, through both memories.
#include <mma.h>
using namespace nvcuda::wmma;

template <int M, int N, int K, class Layout, class Sum>
__device__ void multiply(const half *in, int stride, Sum *out, layout_t layout) {
  fragment<matrix_a, M, N, K, half, Layout> a;
  fragment<matrix_b, M, N, K, half, Layout> b;
  fragment<accumulator, M, N, K, Sum> c;
  load_matrix_sync(a, in, stride);
  load_matrix_sync(b, in + 32 * stride, stride);
  load_matrix_sync(c, out, stride, layout);
  mma_sync(c, a, b, c);
  __syncthreads();
  store_matrix_sync(out, c, stride, layout);
  __syncthreads();
}

template <class Sum> __device__ void multiplyAll(const half *in, int stride, Sum *out) {
  multiply<16, 16, 16, row_major>(in, stride, out, mem_row_major);
  multiply<16, 16, 16, col_major>(in, stride, out, mem_col_major);
  multiply<32, 8, 16, row_major>(in, stride, out, mem_row_major);
  multiply<32, 8, 16, col_major>(in, stride, out, mem_col_major);
  multiply<8, 32, 16, row_major>(in, stride, out, mem_row_major);
  multiply<8, 32, 16, col_major>(in, stride, out, mem_col_major);
}

__global__ void gemm(int M, int N, int K, float alpha, const half *A, const half *B, float beta, float *C) {
  __shared__ __align__(32) half in[64 * 64], narrow[32 * 64];
  __shared__ __align__(32) float wide[32 * 64];
#pragma unroll 1
  for (int i = threadIdx.x; i < 32 * 64; i += 32) in[i] = in[i + 32 * 64] = narrow[i] = wide[i] = 0;
  __syncthreads();
  multiplyAll(in, K, wide);
  multiplyAll(in, K, narrow);
  multiplyAll(A, K, C);
}
