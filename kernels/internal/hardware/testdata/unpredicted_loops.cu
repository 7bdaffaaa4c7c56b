// No GEMM: loops whose shared loads the assembler merges otherwise than sim/lower predicts.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float x[2048];
  int t = threadIdx.x;
  for (int i = t; i < 2048; i += 256) x[i] = A[i];
  __syncthreads();
  float sum = 0;
  for (int j = 0; j < K; j++) sum += x[j] * x[j + 1];  // an iteration reuses a load of the one before
  __syncthreads();
#pragma unroll 4
  for (int j = 0; j < 40; j++) sum += x[t % 32 * 40 + 39 - j] * j;  // the difference hides the alignment
  C[t] = sum;
}
