// problem: spmv
// Right, but the lanes of a warp load from 32 different rows, and all wait for the longest.
// launch: grid(ceil(rows, 64)) block(64)
__global__ void spmv(const int *rowStart, const int *column, const float *value, const float *x, float *y, int rows) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  int start = rowStart[row], end = rowStart[row + 1];
  float sum = 0;
  for (int j = start; j < end; j++) sum += value[j] * x[column[j]];
  y[row] = sum;
}
