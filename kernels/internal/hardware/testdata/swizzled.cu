// Tiles whose groups of four columns are permuted by row; sizes must be multiples of 32.
__device__ int place(int row, int col) { return row * 32 + (col ^ (row % 8 * 4)); }

__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float a[32 * 32], bt[32 * 32];
  int x = threadIdx.x, y = threadIdx.y;
  int col = blockIdx.x * 32 + x, row = blockIdx.y * 32 + y * 4;
  float sum[4] = {};
  for (int k0 = 0; k0 < K; k0 += 32) {
    for (int i = 0; i < 4; i++) {
      a[place(y * 4 + i, x)] = A[(row + i) * K + k0 + x];
      bt[place(x, y * 4 + i)] = B[(k0 + y * 4 + i) * N + col];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 32; k++)
      for (int i = 0; i < 4; i++) sum[i] += a[place(y * 4 + i, k)] * bt[place(x, k)];
    __syncthreads();
  }
  for (int i = 0; i < 4; i++) C[(row + i) * N + col] = alpha * sum[i] + beta * C[(row + i) * N + col];
}
