// N must be 1: each thread takes a row of A, against B held in dynamic shared memory.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  extern __shared__ float vector[];
  for (int k = threadIdx.x; k < K; k += blockDim.x) vector[k] = B[k];
  __syncthreads();
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= M) return;
  float sum = 0;
  for (int k = 0; k < K; k++) sum += A[row * K + k] * vector[k];
  C[row] = alpha * sum + beta * C[row];
}
