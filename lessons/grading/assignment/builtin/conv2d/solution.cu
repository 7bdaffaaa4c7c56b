// problem: conv2d
// A block copies its tile, the halo around it and the filter to shared memory.
constexpr int TILE = 16;

// launch: grid(ceil(cols, TILE), ceil(rows, TILE)) block(TILE, TILE)
//         shared(4 * ((TILE + 2 * radius) * (TILE + 2 * radius) + (2 * radius + 1) * (2 * radius + 1)))
__global__ void conv2d(const float *in, const float *filter, float *out, int rows, int cols, int radius) {
  extern __shared__ float tile[];
  int width = TILE + 2 * radius, side = 2 * radius + 1;
  float *weights = tile + width * width;
  int top = blockIdx.y * TILE, left = blockIdx.x * TILE, t = threadIdx.y * TILE + threadIdx.x;

  for (int i = t; i < side * side; i += TILE * TILE) weights[i] = filter[i];
  for (int i = t; i < width * width; i += TILE * TILE) {
    int r = top - radius + i / width, c = left - radius + i % width;
    tile[i] = r >= 0 && r < rows && c >= 0 && c < cols ? in[r * cols + c] : 0;
  }
  __syncthreads();

  float sum = 0;
  for (int y = 0; y < side; y++)
    for (int x = 0; x < side; x++) sum += tile[(threadIdx.y + y) * width + threadIdx.x + x] * weights[y * side + x];
  int row = top + threadIdx.y, col = left + threadIdx.x;
  if (row < rows && col < cols) out[row * cols + col] = sum;
}
