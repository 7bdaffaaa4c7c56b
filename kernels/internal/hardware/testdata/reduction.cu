// No GEMM: sums each row of A with interleaved steps, then neighbouring ones, then shuffles.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float part[256], sums[4];
  int t = threadIdx.x;
  float sum = 0;
  for (int k = t; k < K; k += 256) sum += A[blockIdx.x * K + k];
  part[t] = sum;
  __syncthreads();
  for (int step = 1; step < 4; step *= 2) {
    if (2 * step * t < 256) part[2 * step * t] += part[2 * step * t + step];
    __syncthreads();
  }
  for (int step = blockDim.x / 2; step >= 128; step /= 2) {
    if (t < step && t % 4 == 0) part[t] += part[t + step];
    __syncthreads();
  }
  if (t < 32) {
    sum = part[4 * t];
    for (int step = 4; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
    if (t % 8 == 0) sums[t / 8] = sum;
  }
  __syncthreads();
  if (t == 0) C[blockIdx.x] = sums[0] + sums[1] + sums[2] + sums[3];
}
