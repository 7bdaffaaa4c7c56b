// problem: transpose
// Right, but each lane of a warp stores to another row of out.
// launch: grid(ceil(cols, 32), ceil(rows, 8)) block(32, 8)
__global__ void transpose(const float *in, float *out, int rows, int cols) {
  int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < rows && col < cols) out[col * rows + row] = in[row * cols + col];
}
