constexpr int TILE = 32;

// launch: grid(ceil(N, TILE), ceil(M, TILE)) block(TILE, TILE) shared(0)
__global__ void gemm(int M, int N, int K, float alpha,
                     const float *A, const float *B,
                     float beta, float *C) {
  __shared__ float As[TILE][TILE];
  __shared__ float Bs[TILE][TILE];

  int r = threadIdx.y, c = threadIdx.x;
  int row = blockIdx.y * TILE + r, col = blockIdx.x * TILE + c;

  float sum = 0;
  for (int k0 = 0; k0 < K; k0 += TILE) {
    // TODO: fill As[r][c] and Bs[r][c].

    // TODO: add the tiles' product to sum. Where do the barriers go?
  }
  if (row < M && col < N) C[row * N + col] = alpha * sum + beta * C[row * N + col];
}
