// launch: grid(ceil(M, 16), ceil(N, 16)) block(256) shared(0)
__global__ void gemm(int M, int N, int K, float alpha,
                     const float *A, const float *B,
                     float beta, float *C) {
  int i = blockIdx.x * 16 + threadIdx.x / 16, j = blockIdx.y * 16 + threadIdx.x % 16;
  if (i < M && j < N) {
    float dot = 0;
    for (int k = K - 1; k >= 0; k--) dot += A[i * K + k] * B[k * N + j];
    C[i * N + j] = alpha * dot + beta * C[i * N + j];
  }
}
