// problem: transpose
constexpr int TILE = 32, ROWS = 8;

// launch: grid(ceil(cols, TILE), ceil(rows, TILE)) block(TILE, ROWS)
__global__ void transpose(const float *in, float *out, int rows, int cols) {
  __shared__ float tile[TILE][TILE + 1];  // the extra column spreads each column over all 32 banks
  int top = blockIdx.y * TILE, left = blockIdx.x * TILE, x = threadIdx.x;

  for (int y = threadIdx.y; y < TILE; y += ROWS)
    if (top + y < rows && left + x < cols) tile[y][x] = in[(top + y) * cols + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < TILE; y += ROWS)
    if (left + y < cols && top + x < rows) out[(left + y) * rows + top + x] = tile[x][y];
}
