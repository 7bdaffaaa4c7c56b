// One device function reads both shared and global memory; M a multiple of 4, N of 32, K at most 64.
__device__ __noinline__ float dot(const float *a, const float *b, int stride, int count) {
  float sum = 0;
  for (int k = 0; k < count; k++) sum += a[k] * b[k * stride];
  return sum;
}

__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float rows[4][64];
  int x = threadIdx.x, y = threadIdx.y;
  int col = blockIdx.x * 32 + x, row = blockIdx.y * 4 + y;
  for (int k = x; k < K; k += 32) rows[y][k] = A[row * K + k];
  __syncthreads();
  float sum = dot(y % 2 ? rows[y] : &A[row * K], &B[col], N, K);
  C[row * N + col] = alpha * sum + beta * C[row * N + col];
}
