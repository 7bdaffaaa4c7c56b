// Doubles, 2x2 results a thread; sizes must be multiples of 32.
__global__ void gemm(int M, int N, int K, double alpha, const double *A, const double *B, double beta, double *C) {
  __shared__ double a[32][16], b[16][32];
  int x = threadIdx.x, y = threadIdx.y;
  int col = blockIdx.x * 32 + 2 * x, row = blockIdx.y * 32 + 2 * y;
  double sum[2][2] = {};
  for (int k0 = 0; k0 < K; k0 += 16) {
    double rows[2], cols[2];
    for (int i = 0; i < 2; i++) rows[i] = A[(row + i) * K + k0 + x], cols[i] = B[(k0 + y) * N + col + i];
    for (int i = 0; i < 2; i++) a[2 * y + i][x] = rows[i];
    for (int i = 0; i < 2; i++) b[y][2 * x + i] = cols[i];
    __syncthreads();
    for (int k = 0; k < 16; k++)
      for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) sum[i][j] += a[2 * y + i][k] * b[k][2 * x + j];
    __syncthreads();
  }
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++) C[(row + i) * N + col + j] = alpha * sum[i][j] + beta * C[(row + i) * N + col + j];
}
