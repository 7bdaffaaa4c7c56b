// problem: transpose
constexpr int TILE = 32;

// launch: grid(ceil(cols, TILE), ceil(rows, TILE)) block(TILE, TILE)
__global__ void transpose(const float *in, float *out, int rows, int cols) {
  // TODO: copy this block's tile of in to shared memory, along its rows.

  // TODO: write the tile to its place in out, along the rows of out.
}
