// problem: stencil
// No shared memory: a thread keeps a few rows of three planes in registers, and gets its neighbours along x by shuffles.
constexpr int Y = 8, Z = 8;

__global__ void laplacian(const float *in, float *out, int nx, int ny, int nz) {
  int lane = threadIdx.x, x = blockIdx.x * 30 + lane - 1, y0 = blockIdx.y * Y, z0 = blockIdx.z * Z;
  auto load = [&](int y, int z) { return x >= 0 && x < nx && y >= 0 && y < ny && z >= 0 && z < nz ? in[(z * ny + y) * nx + x] : 0; };
  float below[Y], here[Y];
  for (int j = 0; j < Y; j++) below[j] = load(y0 + j, z0 - 1), here[j] = load(y0 + j, z0);

  for (int z = z0; z < min(z0 + Z, nz); z++) {
    float front = load(y0 - 1, z);
#pragma unroll
    for (int j = 0; j < Y; j++) {
      int y = y0 + j;
      float centre = here[j], above = load(y, z + 1), back = j + 1 < Y ? here[j + 1] : load(y + 1, z);
      float sum = __shfl_up_sync(0xffffffff, centre, 1) + __shfl_down_sync(0xffffffff, centre, 1) + front + back + below[j] + above;
      bool onFace = x == 0 || x == nx - 1 || y == 0 || y == ny - 1 || z == 0 || z == nz - 1;
      if (lane >= 1 && lane <= 30 && x < nx && y < ny) out[(z * ny + y) * nx + x] = onFace ? centre : sum - 6 * centre;
      front = below[j] = centre, here[j] = above;
    }
  }
}

void solve(const float *in, float *out, int nx, int ny, int nz) {
  laplacian<<<dim3((nx + 29) / 30, (ny + Y - 1) / Y, (nz + Z - 1) / Z), 32>>>(in, out, nx, ny, nz);
}
