// problem: histogram
// A block keeps a window of the bins, so any number of them fits. A thread adds a run of equal values with one atomic.
constexpr int WINDOW = 1024, THREADS = 256, EACH = 16;

// launch: grid(ceil(n, THREADS * EACH), ceil(numBins, WINDOW)) block(THREADS)
__global__ void histogram(const unsigned *in, unsigned *bins, size_t n, size_t numBins) {
  __shared__ unsigned own[WINDOW];
  unsigned lowest = blockIdx.y * WINDOW;
  for (int bin = threadIdx.x; bin < WINDOW; bin += THREADS) own[bin] = 0;
  __syncthreads();

  unsigned current = 0, run = 0;
  size_t first = (size_t)blockIdx.x * THREADS * EACH;
  for (size_t i = first + threadIdx.x; i < n && i < first + THREADS * EACH; i += THREADS) {
    unsigned bin = in[i] - lowest;
    if (bin >= WINDOW) continue;
    if (bin != current && run > 0) atomicAdd(&own[current], run), run = 0;
    current = bin, run++;
  }
  if (run > 0) atomicAdd(&own[current], run);
  __syncthreads();

  for (int bin = threadIdx.x; bin < WINDOW && lowest + bin < numBins; bin += THREADS) atomicAdd(&bins[lowest + bin], own[bin]);
}
