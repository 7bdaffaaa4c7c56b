// 64x64x8 tiles, a column of 8 results a thread; M and N multiples of 64, K of 8.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float a[64 * 8], b[8 * 64];
  int col = threadIdx.x % 64, row = threadIdx.x / 64;
  A += blockIdx.y * 64 * K;
  B += blockIdx.x * 64;
  C += blockIdx.y * 64 * N + blockIdx.x * 64;
  float sum[8] = {};
  for (int k0 = 0; k0 < K; k0 += 8, A += 8, B += 8 * N) {
    a[threadIdx.x] = A[threadIdx.x / 8 * K + threadIdx.x % 8];
    b[row * 64 + col] = B[row * N + col];
    __syncthreads();
    for (int k = 0; k < 8; k++)
      for (int i = 0; i < 8; i++) sum[i] += a[(row * 8 + i) * 8 + k] * b[k * 64 + col];
    __syncthreads();
  }
  for (int i = 0; i < 8; i++) C[(row * 8 + i) * N + col] = alpha * sum[i] + beta * C[(row * 8 + i) * N + col];
}
