// No GEMM: each row's sum of squares, ending in one warp's volatile steps.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float part[128];
  int t = threadIdx.x;
  part[t] = 0;
  for (int k = t; k < K; k += 128) part[t] += A[blockIdx.x * K + k] * A[blockIdx.x * K + k];
  __syncthreads();
  for (int step = 64; step >= 32; step /= 2) {
    if (t < step) part[t] += part[t + step];
    __syncthreads();
  }
  if (t >= 32) return;
  volatile float *last = part;
  for (int step = 16; step > 0; step /= 2) {
    if (t < step) last[t] += last[t + step];
    __syncwarp();
  }
  if (t == 0) C[blockIdx.x] = last[0];
}
