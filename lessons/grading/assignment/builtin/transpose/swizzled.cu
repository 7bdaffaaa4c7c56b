// problem: transpose
// Element [y][x] of the tile is kept in column x ^ y, which avoids bank conflicts without padding.
// launch: grid(ceil(cols, 32), ceil(rows, 32)) block(32, 32)
__global__ void transpose(const float *in, float *out, size_t rows, size_t cols) {
  __shared__ float tile[32][32];
  unsigned x = threadIdx.x, y = threadIdx.y;

  size_t row = blockIdx.y * 32 + y, col = blockIdx.x * 32 + x;
  if (row < rows && col < cols) tile[y][x ^ y] = in[row * cols + col];
  __syncthreads();
  row = blockIdx.y * 32 + x, col = blockIdx.x * 32 + y;
  if (row < rows && col < cols) out[col * rows + row] = tile[x][y ^ x];
}
