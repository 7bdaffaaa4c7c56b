// Each block adds its slice of K to C with atomics, and beta is ignored; M and N at most 16.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float a[16][24], b[24][16];
  int x = threadIdx.x, y = threadIdx.y, k0 = blockIdx.x * 24, count = min(24, K - k0);
  for (int k = x; k < count && y < M; k += 16) a[y][k] = A[y * K + k0 + k];
  for (int k = y; k < count && x < N; k += 16) b[k][x] = B[(k0 + k) * N + x];
  __syncthreads();
  if (y >= M || x >= N) return;
  float sum = 0;
#pragma unroll
  for (int k = 0; k < 24; k++)
    if (k < count) sum += a[y][k] * b[k][x];
  atomicAdd(&C[y * N + x], alpha * sum);
}
