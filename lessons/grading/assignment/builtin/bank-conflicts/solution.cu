// launch: grid(ceil(M, 32), ceil(N, 32)) block(32, 32) shared(0)
__global__ void gemm(int M, int N, int K, double alpha,
                     const double *A, const double *B,
                     double beta, double *C) {
  // Each row is shuffled by its own number, instead of being padded.
  __shared__ double a[32][32], b[32][32];
  int r = threadIdx.x, c = threadIdx.y;
  int i = blockIdx.x * 32 + r, j = blockIdx.y * 32 + c;

  double dot = 0;
  for (int k0 = 0; k0 < K; k0 += 32) {
    a[r][c ^ r] = i < M && k0 + c < K ? A[i * K + k0 + c] : 0;
    b[r][c ^ r] = j < N && k0 + r < K ? B[(k0 + r) * N + j] : 0;
    __syncthreads();
    for (int k = 0; k < 32; k++) dot += a[r][k ^ r] * b[k][c ^ k];
    __syncthreads();
  }
  if (i < M && j < N) C[i * N + j] = alpha * dot + beta * C[i * N + j];
}
