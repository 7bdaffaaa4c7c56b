// problem: transpose
// Whole tiles need no guards. Two more launches copy the strips that are left at the right and at the bottom.
constexpr int TILE = 32;

__global__ void wholeTiles(const float *in, float *out, int rows, int cols) {
  __shared__ float tile[TILE][TILE + 1];
  int top = blockIdx.y * TILE, left = blockIdx.x * TILE, x = threadIdx.x;
  for (int y = threadIdx.y; y < TILE; y += blockDim.y) tile[x][y] = in[(top + y) * cols + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < TILE; y += blockDim.y) out[(left + y) * rows + top + x] = tile[y][x];
}

__global__ void strip(const float *in, float *out, int rows, int cols, int top, int left, int height, int width) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int row = top + i / width, col = left + i % width;
  if (i < height * width) out[col * rows + row] = in[row * cols + col];
}

void solve(const float *in, float *out, int rows, int cols) {
  int height = rows - rows % TILE, width = cols - cols % TILE;
  if (height > 0 && width > 0) wholeTiles<<<dim3(width / TILE, height / TILE), dim3(TILE, 4)>>>(in, out, rows, cols);
  if (width < cols) strip<<<height * (cols - width) / 256 + 1, 256>>>(in, out, rows, cols, 0, width, height, cols - width);
  if (height < rows) strip<<<(rows - height) * cols / 256 + 1, 256>>>(in, out, rows, cols, height, 0, rows - height, cols);
}
