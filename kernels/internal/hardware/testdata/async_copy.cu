// cp.async of 4 bytes with zero fill for A, and of 16 for B; N a multiple of 32.
#include <cuda_pipeline.h>

__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ __align__(16) float a[32][32], b[32][32];
  int x = threadIdx.x, y = threadIdx.y, t = y * 32 + x;
  int col = blockIdx.x * 32 + x, row = blockIdx.y * 32 + y;
  float sum = 0;
  for (int k0 = 0; k0 < K; k0 += 32) {
    bool inside = row < M && k0 + x < K;
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(unsigned(__cvta_generic_to_shared(&a[y][x]))),
                 "l"(inside ? &A[row * K + k0 + x] : A), "r"(inside ? 4 : 0));
    if (t < 256) __pipeline_memcpy_async(&b[t / 8][t % 8 * 4], &B[min(k0 + t / 8, K - 1) * N + blockIdx.x * 32 + t % 8 * 4], 16);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    for (int k = 0; k < 32; k++) sum += a[y][k] * b[k][x];
    __syncthreads();
  }
  if (row < M) C[row * N + col] = alpha * sum + beta * C[row * N + col];
}
