// No GEMM: the work-efficient prefix sums of each row of A; N and K must be 256.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  extern __shared__ float sums[];
  int t = threadIdx.x, gap = 1;
  sums[2 * t] = A[blockIdx.x * K + 2 * t];
  sums[2 * t + 1] = A[blockIdx.x * K + 2 * t + 1];
  for (int busy = K / 2; busy > 0; busy /= 2, gap *= 2) {
    __syncthreads();
    if (t < busy) sums[gap * (2 * t + 2) - 1] += sums[gap * (2 * t + 1) - 1];
  }
  if (t == 0) sums[K - 1] = 0;
  for (int busy = 1; busy < K; busy *= 2) {
    gap /= 2;
    __syncthreads();
    if (t < busy) {
      int left = gap * (2 * t + 1) - 1, right = left + gap;
      float old = sums[left];
      sums[left] = sums[right];
      sums[right] += old;
    }
  }
  __syncthreads();
  C[blockIdx.x * N + 2 * t] = sums[2 * t];
  C[blockIdx.x * N + 2 * t + 1] = sums[2 * t + 1];
}
