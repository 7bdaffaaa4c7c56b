// Two buffers in dynamic shared memory, 2x4 results a thread; M a multiple of 32, N of 64, K of 16.
struct Tiles { float a[32][16], b[16][64]; };

__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  extern __shared__ Tiles tiles[];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 32 + 2 * y, col = blockIdx.x * 64 + 4 * x;
  auto fetch = [&](Tiles &to, int k0) {
    for (int i = 0; i < 2; i++) to.a[2 * y + i][x] = A[(row + i) * K + k0 + x];
    for (int j = 0; j < 4; j++) to.b[y][4 * x + j] = B[(k0 + y) * N + col + j];
  };
  float sum[2][4] = {};
  fetch(tiles[0], 0);
  for (int step = 0; step < K / 16; step++) {
    __syncthreads();
    if (step + 1 < K / 16) fetch(tiles[(step + 1) % 2], 16 * (step + 1));
    const Tiles &now = tiles[step % 2];
    for (int k = 0; k < 16; k++)
      for (int i = 0; i < 2; i++)
        for (int j = 0; j < 4; j++) sum[i][j] += now.a[2 * y + i][k] * now.b[k][4 * x + j];
  }
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 4; j++) C[(row + i) * N + col + j] = alpha * sum[i][j] + beta * C[(row + i) * N + col + j];
}
