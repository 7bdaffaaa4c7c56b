// One thread for each value, which it counts in global memory. The bins start as 0.
//
// launch: grid(ceil(n, 256)) block(256)

extern "C" __global__ void histogram(const int *in, int *bins, int n, int numBins) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;

  // Atomics on the same bin contend: the fewer the bins, or the more skewed the
  // values, the longer each one waits.
  if (i < n) atomicAdd(&bins[in[i]], 1);
}
