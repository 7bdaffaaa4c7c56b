// The textbook tiled kernel, for any size. PAD widens each row of the tiles.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float a[TILE][TILE + PAD], b[TILE][TILE + PAD];
  int x = threadIdx.x, y = threadIdx.y;
  int col = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
  float sum = 0;
  for (int k0 = 0; k0 < K; k0 += TILE) {
    if (row < M && k0 + x < K) a[y][x] = A[row * K + k0 + x];
    else a[y][x] = 0;
    b[y][x] = col < N && k0 + y < K ? B[(k0 + y) * N + col] : 0;
    __syncthreads();
    for (int k = 0; k < TILE; k++) sum += a[y][k] * b[k][x];
    __syncthreads();
  }
  if (row < M && col < N) C[row * N + col] = alpha * sum + beta * C[row * N + col];
}
