// A tiled kernel, with the mistake that MISTAKE names.
enum { NONE, NO_FIRST_BARRIER, NO_SECOND_BARRIER, NO_BARRIER, ONE_TOO_FAR, HALF_A_TILE, NO_BLOCK_OFFSET, SUM_NOT_SET };

// launch: grid(N / 16, M / 16) block(16, 16)
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float a[16][16], b[16][16], start[16];
  int x = threadIdx.x, y = threadIdx.y;
  int col = blockIdx.x * 16 + x, row = (MISTAKE == NO_BLOCK_OFFSET ? 0 : blockIdx.y * 16) + y;
  if (MISTAKE == SUM_NOT_SET && M < 0) start[x] = alpha;
  float sum = MISTAKE == SUM_NOT_SET ? start[x] : 0;
  for (int k0 = 0; k0 < K + (MISTAKE == ONE_TOO_FAR); k0 += 16) {
    if (MISTAKE != HALF_A_TILE || x < 8) a[y][x] = A[row * K + k0 + x];
    b[y][x] = B[(k0 + y) * N + col];
    if (MISTAKE != NO_FIRST_BARRIER && MISTAKE != NO_BARRIER) __syncthreads();
    for (int k = 0; k < 16; k++) sum += a[y][k] * b[k][x];
    if (MISTAKE != NO_SECOND_BARRIER && MISTAKE != NO_BARRIER) __syncthreads();
  }
  C[row * N + col] = alpha * sum + beta * C[row * N + col];
}
