// problem: histogram
// Right, but every element costs an atomic in global memory, and many of them go to the same bin.
// launch: grid(ceil(n, 256)) block(256)
__global__ void histogram(const int *in, int *bins, int n, int numBins) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&bins[in[i]], 1);
}
