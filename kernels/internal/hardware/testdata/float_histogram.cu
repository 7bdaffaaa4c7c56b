// No GEMM: sums A's values in 64 bins. The card has no atomic for floats in shared memory, and loops on a compare-and-swap.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float sums[64];
  __shared__ int count;
  int t = threadIdx.x;
  sums[t] = sums[t + 32] = count = 0;
  __syncthreads();
  for (int i = t; i < M * K; i += 32) {
    atomicAdd(&sums[int(A[i] * 1000) & 63], A[i]);
    atomicAdd(&count, i);
  }
  __syncthreads();
  C[t] = sums[t] + sums[t + 32] + count;
}
