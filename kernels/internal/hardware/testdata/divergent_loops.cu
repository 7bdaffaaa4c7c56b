// No GEMM: lanes skip terms by A's sign, and leave the loop at different times.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= M || col >= N) return;
  float sum = 0;
  for (int k = 0; k <= col % K; k++) {
    float b = B[k * N + col];
    if (b > 0) sum += A[row * K + k] * b;
    if (sum > 1) break;
  }
  if (col % 3 == 0) C[row * N + col] = sum;
  else C[row * N + col] += alpha * sum;
}
