// problem: stencil
// A block walks along z. The current plane's tile lies in shared memory, and the points below and above in registers.
constexpr int X = 32, Y = 8, Z = 8;

// launch: grid(ceil(nx, X), ceil(ny, Y), ceil(nz, Z)) block(X + 2, Y + 2)
__global__ void stencil(const float *in, float *out, int nx, int ny, int nz) {
  __shared__ float tile[Y + 2][X + 2];
  int tx = threadIdx.x, ty = threadIdx.y, plane = nx * ny;
  int x = blockIdx.x * X + tx - 1, y = blockIdx.y * Y + ty - 1, first = blockIdx.z * Z;
  bool loads = x >= 0 && x < nx && y >= 0 && y < ny;
  bool stores = loads && tx >= 1 && tx <= X && ty >= 1 && ty <= Y;

  int i = first * plane + y * nx + x;
  float below = stores && first > 0 ? in[i - plane] : 0, here = loads ? in[i] : 0;
  for (int z = first; z < min(first + Z, nz); z++, i += plane) {
    float above = loads && z + 1 < nz ? in[i + plane] : 0;
    tile[ty][tx] = here;
    __syncthreads();
    if (stores) {
      bool onFace = x == 0 || x == nx - 1 || y == 0 || y == ny - 1 || z == 0 || z == nz - 1;
      out[i] = onFace ? here : tile[ty][tx - 1] + tile[ty][tx + 1] + tile[ty - 1][tx] + tile[ty + 1][tx] + below + above - 6 * here;
    }
    __syncthreads();  // the tile is free again
    below = here, here = above;
  }
}
