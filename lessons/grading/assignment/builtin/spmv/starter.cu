// problem: spmv
// launch: grid(ceil(rows, 4)) block(32, 4)
__global__ void spmv(const int *rowStart, const int *column, const float *value, const float *x, float *y, int rows) {
  // TODO: let the 32 lanes of this warp share the entries of one row, and add up their sums.
}
