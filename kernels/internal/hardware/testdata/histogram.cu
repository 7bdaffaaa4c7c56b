// No GEMM: counts and sums A's values in 64 bins, with atomics in both memories.
__global__ void gemm(int M, int N, int K, int alpha, const int *A, const int *B, int beta, int *C) {
  __shared__ int counts[64], sums[64];
  int t = threadIdx.x;
  if (t < 64) counts[t] = sums[t] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + t; i < M * K; i += gridDim.x * blockDim.x) {
    atomicAdd(&counts[A[i] & 63], 1);
    atomicAdd(&sums[A[i] & 63], A[i]);
  }
  __syncthreads();
  if (t < 64) atomicAdd(&C[t], counts[t] + sums[t]);
}
