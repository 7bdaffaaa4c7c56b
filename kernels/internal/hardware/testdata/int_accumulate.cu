// Integers, summed straight into C; sizes must be multiples of 8.
__global__ void gemm(int M, int N, int K, int alpha, const int *A, const int *B, int beta, int *C) {
  __shared__ int a[8][8], b[8][8];
  int x = threadIdx.x, y = threadIdx.y;
  int col = blockIdx.x * 8 + x, row = blockIdx.y * 8 + y;
  C[row * N + col] *= beta;
  for (int k0 = 0; k0 < K; k0 += 8) {
    a[y][x] = A[row * K + k0 + x];
    b[y][x] = B[(k0 + y) * N + col];
    __syncthreads();
    for (int k = 0; k < 8; k++) C[row * N + col] += alpha * a[y][k] * b[k][x];
    __syncthreads();
  }
}
