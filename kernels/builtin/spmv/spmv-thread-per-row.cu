// One thread for each row. In CSR, a row's nonzeros and their columns are those
// from rowStart[row] up to rowStart[row + 1].
//
// launch: grid(ceil(rows, 256)) block(256)

extern "C" __global__ void spmv(const int *rowStart, const int *column, const float *value,
                                const float *x, float *y, int rows) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;

  // Rows differ in length, so the lanes diverge, and a warp takes as long as its
  // longest row. Neighbouring lanes read a row apart, which does not coalesce.
  int first = rowStart[row], end = rowStart[row + 1];
  float sum = 0;
  for (int i = first; i < end; i++)
    sum += value[i] * x[column[i]];
  y[row] = sum;
}
