#include <mma.h>
using namespace nvcuda;

// launch: grid(ceil(N, 32), ceil(M, 32)) block(128) shared(0)
__global__ void gemm(int M, int N, int K, float alpha,
                     const half *A, const half *B,
                     float beta, float *C) {
  __shared__ __align__(32) half a[32][40], b[32][40];
  int top = blockIdx.y * 32, left = blockIdx.x * 32;
  int y = threadIdx.x / 64 * 16, x = threadIdx.x / 32 % 2 * 16;  // the warp's 16×16 of C

  wmma::fragment<wmma::accumulator, 16, 16, 16, float> dot;
  wmma::fill_fragment(dot, 0);
  for (int k0 = 0; k0 < K; k0 += 32) {
    for (int e = threadIdx.x; e < 32 * 32; e += 128) {
      int r = e / 32, c = e % 32;
      a[r][c] = top + r < M && k0 + c < K ? A[(top + r) * K + k0 + c] : __float2half(0);
      b[r][c] = k0 + r < K && left + c < N ? B[(k0 + r) * N + left + c] : __float2half(0);
    }
    __syncthreads();
    for (int k = 0; k < 32; k += 16) {
      wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> fromA;
      wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> fromB;
      wmma::load_matrix_sync(fromA, &a[y][k], 40);
      wmma::load_matrix_sync(fromB, &b[k][x], 40);
      wmma::mma_sync(dot, fromA, fromB, dot);
    }
    __syncthreads();
  }
  __shared__ __align__(32) float dots[32][32];
  wmma::store_matrix_sync(&dots[y][x], dot, 32, wmma::mem_row_major);
  __syncthreads();
  for (int e = threadIdx.x; e < 32 * 32; e += 128) {
    int row = top + e / 32, col = left + e % 32;
    if (row < M && col < N) C[row * N + col] = alpha * dots[e / 32][e % 32] + beta * C[row * N + col];
  }
}
