// One thread for each point. The arrays are nz planes of ny rows of nx points.
//
// launch: grid(ceil(nx, 32), ceil(ny, 4), ceil(nz, 2)) block(32, 4, 2)

extern "C" __global__ void stencil(const float *in, float *out, int nx, int ny, int nz) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x >= nx || y >= ny || z >= nz) return;

  int plane = nx * ny;
  int i = z * plane + y * nx + x;

  // A point on a face lacks a neighbour, and keeps its value.
  float value = in[i];
  if (x > 0 && x < nx - 1 && y > 0 && y < ny - 1 && z > 0 && z < nz - 1) {
    value *= -6;
    value += in[i - 1] + in[i + 1];
    value += in[i - nx] + in[i + nx];
    value += in[i - plane] + in[i + plane];
  }
  out[i] = value;
}
