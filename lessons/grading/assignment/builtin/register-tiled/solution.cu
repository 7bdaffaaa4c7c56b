// launch: grid(ceil(N, 32), ceil(M, 32)) block(8, 16) shared(0)
__global__ void gemm(int M, int N, int K, float alpha,
                     const float *A, const float *B,
                     float beta, float *C) {
  // A thread's 2×4 elements are spread over the tile.
  __shared__ float a[32][33], b[32][32];
  int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * 32, left = blockIdx.x * 32;

  float dot[2][4] = {};
  for (int k0 = 0; k0 < K; k0 += 32) {
    for (int e = y * 8 + x; e < 32 * 32; e += 128) {
      int r = e / 32, c = e % 32;
      a[r][c] = top + r < M && k0 + c < K ? A[(top + r) * K + k0 + c] : 0;
      b[r][c] = k0 + r < K && left + c < N ? B[(k0 + r) * N + left + c] : 0;
    }
    __syncthreads();
    for (int k = 0; k < 32; k++)
      for (int i = 0; i < 2; i++)
        for (int j = 0; j < 4; j++) dot[i][j] += a[y + 16 * i][k] * b[k][x + 8 * j];
    __syncthreads();
  }
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 4; j++) {
      int row = top + y + 16 * i, col = left + x + 8 * j;
      if (row < M && col < N) C[row * N + col] = alpha * dot[i][j] + beta * C[row * N + col];
    }
}
