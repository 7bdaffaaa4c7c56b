// problem: conv2d
constexpr int TILE = 16, MAX_RADIUS = 4;

// launch: grid(ceil(cols, TILE), ceil(rows, TILE)) block(TILE, TILE)
__global__ void conv2d(const float *in, const float *filter, float *out, int rows, int cols, int radius) {
  // TODO: copy this block's tile of in, with a halo of radius elements on every side, to shared memory.

  // TODO: compute this thread's element of out from the tile.
}
