// problem: histogram
// Each block counts in bins of its own in shared memory, and adds them to the result once.
// launch: grid(min(ceil(n, 2048), 4 * SMs)) block(256) shared(numBins * sizeof(int))
__global__ void histogram(const int *in, int *bins, int n, int numBins) {
  extern __shared__ int own[];
  for (int bin = threadIdx.x; bin < numBins; bin += blockDim.x) own[bin] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[in[i]], 1);
  __syncthreads();  // all is counted
  for (int bin = threadIdx.x; bin < numBins; bin += blockDim.x)
    if (own[bin] > 0) atomicAdd(&bins[bin], own[bin]);
}
