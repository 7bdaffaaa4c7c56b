// problem: conv2d
// The block is as large as the input's tile, so each thread loads one element, and those in the halo compute nothing.
// The filter lies in constant memory, which gives one weight to a whole warp at once.
constexpr int TILE = 32, MAX_SIDE = 15;
__constant__ float weights[MAX_SIDE * MAX_SIDE];

__global__ void correlate(const float *in, float *out, int rows, int cols, int radius) {
  __shared__ float tile[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y, inner = TILE - 2 * radius;
  int row = blockIdx.y * inner + y - radius, col = blockIdx.x * inner + x - radius;
  bool inImage = row >= 0 && row < rows && col >= 0 && col < cols;
  tile[y][x] = inImage ? in[row * cols + col] : 0;
  __syncthreads();

  if (!inImage || min(x, y) < radius || max(x, y) >= TILE - radius) return;
  float sum = 0;
  for (int dy = -radius, w = 0; dy <= radius; dy++)
    for (int dx = -radius; dx <= radius; dx++) sum += tile[y + dy][x + dx] * weights[w++];
  out[row * cols + col] = sum;
}

void solve(const float *in, const float *filter, float *out, int rows, int cols, int radius) {
  int side = 2 * radius + 1, inner = TILE - 2 * radius;
  cudaMemcpyToSymbol(weights, filter, side * side * sizeof(float), 0, cudaMemcpyDeviceToDevice);
  dim3 grid((cols + inner - 1) / inner, (rows + inner - 1) / inner);
  correlate<<<grid, dim3(TILE, TILE)>>>(in, out, rows, cols, radius);
}
