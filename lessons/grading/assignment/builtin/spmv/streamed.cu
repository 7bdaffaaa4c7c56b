// problem: spmv
// A block streams the entries of all its rows through shared memory, wherever the rows begin and end.
// Each thread then adds up the products of one row.
constexpr int THREADS = 64;

// launch: grid(ceil(rows, THREADS)) block(THREADS)
__global__ void spmv(const int *rowStart, const int *column, const float *value, const float *x, float *y, size_t rows) {
  __shared__ float products[THREADS];
  size_t first = blockIdx.x * THREADS, row = first + threadIdx.x;
  int start = rowStart[min(row, rows)], end = rowStart[min(row + 1, rows)], blockEnd = rowStart[min(first + THREADS, rows)];
  float sum = 0;
  for (int base = rowStart[first]; base < blockEnd; base += THREADS) {
    int j = base + threadIdx.x;
    if (j < blockEnd) products[threadIdx.x] = value[j] * x[column[j]];
    __syncthreads();
    for (j = max(start, base); j < min(end, base + THREADS); j++) sum += products[j - base];
    __syncthreads();
  }
  if (row < rows) y[row] = sum;
}
