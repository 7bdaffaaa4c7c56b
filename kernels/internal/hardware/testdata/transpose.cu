// No GEMM: writes A's transpose to C through an unpadded tile; N must equal K.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float tile[32][32];
  int x = threadIdx.x, col = blockIdx.x * 32, row = blockIdx.y * 32;
  for (int y = threadIdx.y; y < 32; y += 8)
    if (row + y < M && col + x < K) tile[y][x] = A[(row + y) * K + col + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8)
    if (col + y < K && row + x < M) C[(col + y) * M + row + x] = tile[x][y];
}
