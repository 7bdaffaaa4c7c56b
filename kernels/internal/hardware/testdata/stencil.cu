// No GEMM: filters A with 5x5 weights from B, through a tile with a halo; N must equal K.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float weights[5][5], tile[20][20];
  int x = threadIdx.x, y = threadIdx.y, t = y * 16 + x;
  if (t < 25) weights[t / 5][t % 5] = B[t];
  for (int e = t; e < 400; e += 256) {
    int r = blockIdx.y * 16 + e / 20 - 2, c = blockIdx.x * 16 + e % 20 - 2;
    tile[e / 20][e % 20] = r >= 0 && r < M && c >= 0 && c < K ? A[r * K + c] : 0;
  }
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 5; i++)
    for (int j = 0; j < 5; j++) sum += weights[i][j] * tile[y + i][x + j];
  int row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
  if (row < M && col < N) C[row * N + col] = sum;
}
