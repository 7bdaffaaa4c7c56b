// Halves read one at a time from A's tile and in pairs from B's; sizes must be multiples of 32.
#include <cuda_fp16.h>

__global__ void gemm(int M, int N, int K, float alpha, const half *A, const half *B, float beta, float *C) {
  __shared__ half a[16][16];
  __shared__ half2 b[16][16];
  int x = threadIdx.x, y = threadIdx.y;
  int col = blockIdx.x * 32 + 2 * x, row = blockIdx.y * 16 + y;
  half2 sum = __float2half2_rn(0);
  for (int k0 = 0; k0 < K; k0 += 16) {
    a[y][x] = A[row * K + k0 + x];
    b[y][x] = *reinterpret_cast<const half2 *>(&B[(k0 + y) * N + col]);
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += __half2half2(a[y][k]) * b[k][x];
    __syncthreads();
  }
  C[row * N + col] = alpha * __low2float(sum) + beta * C[row * N + col];
  C[row * N + col + 1] = alpha * __high2float(sum) + beta * C[row * N + col + 1];
}
