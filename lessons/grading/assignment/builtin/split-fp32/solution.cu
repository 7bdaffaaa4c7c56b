#include <mma.h>
using namespace nvcuda;

__global__ void multiply(int M, int N, int K, float alpha, const float *A, const float *B,
                         float beta, float *C) {
  constexpr int PIECES = 2;
  __shared__ __align__(32) half a[PIECES][32][40], b[PIECES][32][40];
  int top = blockIdx.y * 32, left = blockIdx.x * 32;
  int y = threadIdx.x / 64 * 16, x = threadIdx.x / 32 % 2 * 16;  // the warp's 16×16 of C

  wmma::fragment<wmma::accumulator, 16, 16, 16, float> dot;
  wmma::fill_fragment(dot, 0);
  for (int k0 = 0; k0 < K; k0 += 32) {
    for (int e = threadIdx.x; e < 32 * 32; e += 128) {
      int r = e / 32, c = e % 32;
      float ofA = top + r < M && k0 + c < K ? A[(top + r) * K + k0 + c] : 0;
      float ofB = k0 + r < K && left + c < N ? B[(k0 + r) * N + left + c] : 0;
      a[0][r][c] = __float2half(ofA);
      b[0][r][c] = __float2half(ofB);
      a[1][r][c] = __float2half(ofA - __half2float(a[0][r][c]));
      b[1][r][c] = __float2half(ofB - __half2float(b[0][r][c]));
    }
    __syncthreads();
    for (int k = 0; k < 32; k += 16) {
      wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> fromA[PIECES];
      wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> fromB[PIECES];
      for (int p = 0; p < PIECES; p++) {
        wmma::load_matrix_sync(fromA[p], &a[p][y][k], 40);
        wmma::load_matrix_sync(fromB[p], &b[p][k][x], 40);
      }
      wmma::mma_sync(dot, fromA[1], fromB[0], dot);
      wmma::mma_sync(dot, fromA[0], fromB[1], dot);
      wmma::mma_sync(dot, fromA[0], fromB[0], dot);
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

void gemm(int M, int N, int K, float alpha, const float *A, const float *B,
          float beta, float *C) {
  multiply<<<dim3((N + 31) / 32, (M + 31) / 32), 128>>>(M, N, K, alpha, A, B, beta, C);
}
