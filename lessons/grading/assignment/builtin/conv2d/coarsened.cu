// problem: conv2d
// Each thread computes 4 rows of a tile, so a weight that it loads from global memory serves 4 times.
constexpr int TILE = 32, EACH = 4, MAX_RADIUS = 8;

// launch: grid(ceil(cols, TILE), ceil(rows, TILE)) block(TILE, TILE / EACH)
__global__ void conv2d(const float *__restrict__ in, const float *__restrict__ filter, float *__restrict__ out,
                       size_t rows, size_t cols, int radius) {
  __shared__ float tile[TILE + 2 * MAX_RADIUS][TILE + 2 * MAX_RADIUS];
  size_t top = blockIdx.y * TILE, left = blockIdx.x * TILE;
  for (int y = threadIdx.y; y < TILE + 2 * radius; y += blockDim.y)
    for (int x = threadIdx.x; x < TILE + 2 * radius; x += TILE) {
      size_t r = top + y - radius, c = left + x - radius;  // below 0 they wrap around, and fail the guard
      tile[y][x] = r < rows && c < cols ? in[r * cols + c] : 0;
    }
  __syncthreads();

  float sums[EACH] = {};
  int first = threadIdx.y * EACH;
  for (int y = 0; y <= 2 * radius; y++)
    for (int x = 0; x <= 2 * radius; x++) {
      float weight = *filter++;
      for (int e = 0; e < EACH; e++) sums[e] = fmaf(tile[first + e + y][threadIdx.x + x], weight, sums[e]);
    }
  for (int e = 0; e < EACH; e++)
    if (top + first + e < rows && left + threadIdx.x < cols) out[(top + first + e) * cols + left + threadIdx.x] = sums[e];
}
