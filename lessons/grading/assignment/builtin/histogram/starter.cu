// problem: histogram
// launch: grid(ceil(n, 2048)) block(256) shared(numBins * sizeof(int))
__global__ void histogram(const int *in, int *bins, int n, int numBins) {
  // TODO: clear this block's own bins, an extern __shared__ array.

  // TODO: count this block's elements in them.

  // TODO: add them to bins.
}
