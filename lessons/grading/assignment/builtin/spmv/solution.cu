// problem: spmv
// A warp takes a row, so its lanes load neighbouring entries.
// launch: grid(ceil(rows, 4)) block(32, 4)
__global__ void spmv(const int *rowStart, const int *column, const float *value, const float *x, float *y, int rows) {
  int row = blockIdx.x * blockDim.y + threadIdx.y, lane = threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int j = rowStart[row] + lane; j < rowStart[row + 1]; j += 32) sum += value[j] * x[column[j]];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(0xffffffff, sum, distance);
  if (lane == 0) y[row] = sum;
}
