// problem: conv2d
// Right, but each element of the image is loaded from global memory once for every weight.
// launch: grid(ceil(cols, 32), ceil(rows, 8)) block(32, 8)
__global__ void conv2d(const float *in, const float *filter, float *out, int rows, int cols, int radius) {
  int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows || col >= cols) return;
  float sum = 0;
  for (int dy = -radius; dy <= radius; dy++)
    for (int dx = -radius; dx <= radius; dx++) {
      int r = row + dy, c = col + dx;
      if (r >= 0 && r < rows && c >= 0 && c < cols) sum += in[r * cols + c] * filter[(dy + radius) * (2 * radius + 1) + dx + radius];
    }
  out[row * cols + col] = sum;
}
