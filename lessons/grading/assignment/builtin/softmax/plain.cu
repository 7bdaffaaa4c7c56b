// problem: softmax
// Right, but a thread takes a whole row, so the lanes of a warp load from 32 different rows.
// launch: grid(ceil(rows, 32)) block(32)
__global__ void softmax(const float *in, float *out, int rows, int cols) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  in += row * cols, out += row * cols;
  float largest = -INFINITY, sum = 0;
  for (int c = 0; c < cols; c++) largest = fmaxf(largest, in[c]);
  for (int c = 0; c < cols; c++) sum += expf(in[c] - largest);
  for (int c = 0; c < cols; c++) out[c] = expf(in[c] - largest) / sum;
}
