// problem: stencil
constexpr int X = 32, Y = 8, Z = 8;

// launch: grid(ceil(nx, X), ceil(ny, Y), ceil(nz, Z)) block(X + 2, Y + 2)
__global__ void stencil(const float *in, float *out, int nx, int ny, int nz) {
  // TODO: for each of this block's Z planes, put its tile and the halo in shared memory, and compute the tile's points.
}
