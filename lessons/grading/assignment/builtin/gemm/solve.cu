// problem: gemm
// A host function chooses the tile: a small one where large ones would leave most SMs idle.
template <int TILE>
__global__ void tiled(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float As[TILE][TILE], Bs[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
  float sum = 0;
  for (int k0 = 0; k0 < K; k0 += TILE) {
    As[y][x] = row < M && k0 + x < K ? A[row * K + k0 + x] : 0;
    Bs[y][x] = k0 + y < K && col < N ? B[(k0 + y) * N + col] : 0;
    __syncthreads();
    for (int k = 0; k < TILE; k++) sum += As[y][k] * Bs[k][x];
    __syncthreads();
  }
  if (row < M && col < N) C[row * N + col] = alpha * sum + beta * C[row * N + col];
}

void solve(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  dim3 large((N + 31) / 32, (M + 31) / 32), small((N + 15) / 16, (M + 15) / 16);
  if (large.x * large.y >= 128 && min(M, N) >= 32) tiled<32><<<large, dim3(32, 32)>>>(M, N, K, alpha, A, B, beta, C);
  else tiled<16><<<small, dim3(16, 16)>>>(M, N, K, alpha, A, B, beta, C);
}
