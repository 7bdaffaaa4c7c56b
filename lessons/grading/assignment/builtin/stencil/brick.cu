// problem: stencil
// A block copies a whole brick of the grid to shared memory, with a halo of one point on every side.
constexpr int X = 32, Y = 8, Z = 8;

// launch: grid(ceil(nx, X), ceil(ny, Y), ceil(nz, Z)) block(X, Y)
__global__ void stencil(const float *in, float *out, size_t nx, size_t ny, size_t nz) {
  __shared__ float brick[Z + 2][Y + 2][X + 2];
  size_t x0 = blockIdx.x * X, y0 = blockIdx.y * Y, z0 = blockIdx.z * Z;
  for (int n = threadIdx.y * X + threadIdx.x; n < (Z + 2) * (Y + 2) * (X + 2); n += X * Y) {
    int i = n % (X + 2), j = n / (X + 2) % (Y + 2), k = n / (X + 2) / (Y + 2);
    size_t x = x0 + i - 1, y = y0 + j - 1, z = z0 + k - 1;  // below 0 they wrap around, and fail the guard
    if (x < nx && y < ny && z < nz) brick[k][j][i] = in[(z * ny + y) * nx + x];
  }
  __syncthreads();

  int i = threadIdx.x + 1, j = threadIdx.y + 1;
  size_t x = x0 + threadIdx.x, y = y0 + threadIdx.y, z = z0;
  for (int k = 1; k <= Z && x < nx && y < ny && z < nz; k++, z++) {
    float value = brick[k][j][i];
    if (x > 0 && x + 1 < nx && y > 0 && y + 1 < ny && z > 0 && z + 1 < nz)
      value = brick[k][j][i - 1] + brick[k][j][i + 1] + brick[k][j - 1][i] + brick[k][j + 1][i] +
              brick[k - 1][j][i] + brick[k + 1][j][i] - 6 * value;
    out[(z * ny + y) * nx + x] = value;
  }
}
