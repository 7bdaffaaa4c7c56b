// problem: reduce
// The first launch leaves a sum for each block, and the second adds those up.
constexpr int THREADS = 256, BLOCKS = 64;

__global__ void sum(const float *in, float *out, size_t n) {
  __shared__ float partial[THREADS];
  int t = threadIdx.x;
  float own = 0;
  for (size_t i = blockIdx.x * THREADS + t; i < n; i += gridDim.x * THREADS) own += in[i];
  partial[t] = own;
  for (int active = THREADS / 2; active > 0; active /= 2) {
    __syncthreads();
    if (t < active) partial[t] += partial[t + active];
  }
  if (t == 0) out[blockIdx.x] = partial[0];
}

void solve(const float *in, float *out, size_t n) {
  float *sums;
  cudaMalloc(&sums, BLOCKS * sizeof(float));
  sum<<<BLOCKS, THREADS>>>(in, sums, n);
  sum<<<1, THREADS>>>(sums, out, BLOCKS);
  cudaFree(sums);
}
