// problem: histogram
// No atomic reaches global memory: each block stores its counts, and a second launch adds up each bin's.
constexpr int THREADS = 512, BLOCKS = 128;

__global__ void count(const int *in, int *counts, int n, int numBins) {
  extern __shared__ int own[];
  for (int bin = threadIdx.x; bin < numBins; bin += THREADS) own[bin] = 0;
  __syncthreads();
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += BLOCKS * THREADS) atomicAdd(&own[in[i]], 1);
  __syncthreads();
  for (int bin = threadIdx.x; bin < numBins; bin += THREADS) counts[blockIdx.x * numBins + bin] = own[bin];
}

__global__ void merge(const int *counts, int *bins, int numBins) {
  int bin = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
  if (bin >= numBins) return;
  for (int block = 0; block < BLOCKS; block++) sum += counts[block * numBins + bin];
  bins[bin] = sum;
}

void solve(const int *in, int *bins, int n, int numBins) {
  int *counts;
  cudaMalloc(&counts, BLOCKS * numBins * sizeof(int));
  count<<<BLOCKS, THREADS, numBins * sizeof(int)>>>(in, counts, n, numBins);
  merge<<<(numBins + 31) / 32, 32>>>(counts, bins, numBins);
  cudaFree(counts);
}
