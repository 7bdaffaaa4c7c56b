// One thread for each row, which it reads three times. A warp's lanes walk down a
// column, so no access coalesces.
//
// launch: grid(ceil(rows, 32)) block(32)

extern "C" __global__ void softmax(const float *in, float *out, int rows, int cols) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;

  // expf overflows above 88. Subtracting the row's maximum leaves the result the
  // same, and puts every exponential between 0 and 1.
  float largest = -INFINITY;
  for (int col = 0; col < cols; col++)
    largest = fmaxf(largest, in[row * cols + col]);

  float sum = 0;
  for (int col = 0; col < cols; col++)
    sum += expf(in[row * cols + col] - largest);

  for (int col = 0; col < cols; col++)
    out[row * cols + col] = expf(in[row * cols + col] - largest) / sum;
}
