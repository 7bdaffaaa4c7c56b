#include <cuda_pipeline.h>

// start begins to copy a tile, with zeros past the edges.
template <int ROWS, int COLS>
__device__ void start(float (&tile)[ROWS][COLS], const float *m, int rows, int cols, int top, int left) {
  for (int e = threadIdx.x; e < ROWS * COLS; e += blockDim.x) {
    int r = e / COLS, c = e % COLS;
    if (top + r < rows && left + c < cols)
      __pipeline_memcpy_async(&tile[r][c], &m[(top + r) * cols + left + c], sizeof(float));
    else
      tile[r][c] = 0;
  }
  __pipeline_commit();
}

// launch: grid(ceil(N, 64), ceil(M, 64)) block(256) shared(0)
__global__ void gemm(int M, int N, int K, float alpha,
                     const float *A, const float *B,
                     float beta, float *C) {
  __shared__ float a[2][64][8], b[2][8][64];
  int y = threadIdx.x / 16, x = threadIdx.x % 16, top = blockIdx.y * 64, left = blockIdx.x * 64;

  start(a[0], A, M, K, top, 0);
  start(b[0], B, K, N, 0, left);
  float dot[4][4] = {};
  for (int k0 = 0, now = 0; k0 < K; k0 += 8, now = 1 - now) {
    __pipeline_wait_prior(0);
    __syncthreads();
    start(a[1 - now], A, M, K, top, k0 + 8);
    start(b[1 - now], B, K, N, k0 + 8, left);
    for (int k = 0; k < 8; k++)
      for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) dot[i][j] += a[now][y + 16 * i][k] * b[now][k][x + 16 * j];
  }
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) {
      int row = top + y + 16 * i, col = left + x + 16 * j;
      if (row < M && col < N) C[row * N + col] = alpha * dot[i][j] + beta * C[row * N + col];
    }
}
