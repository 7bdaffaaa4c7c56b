// problem: attention
constexpr int TILE = 16, MAX_D = 128;

// launch: grid(ceil(n, TILE), heads) block(TILE, TILE)
__global__ void attention(const float *q, const float *k, const float *v, float *out, int heads, int n, int d) {
  // TODO: copy this block's TILE queries to shared memory.

  // TODO: for each tile of k and v, compute the scores, raise each query's maximum, and add the weighted values.

  // TODO: divide by the sum of the weights, and store.
}
