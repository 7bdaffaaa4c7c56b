// problem: softmax
constexpr int THREADS = 128;

// launch: grid(rows) block(THREADS)
__global__ void softmax(const float *in, float *out, int rows, int cols) {
  // TODO: find the maximum of row blockIdx.x, with all the block's threads.

  // TODO: add up exp(x - maximum) over the row, and store each term divided by the sum.
}
