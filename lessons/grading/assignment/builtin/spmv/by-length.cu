// problem: spmv
// Eight lanes take each short row. A long one is put on a list, and gets a whole block in a second launch.
constexpr int LANES = 8, LONG = 128, THREADS = 128;

__global__ void shortRows(const int *rowStart, const int *column, const float *value, const float *x, float *y, int rows,
                          int *longRows, int *count) {
  int row = (blockIdx.x * THREADS + threadIdx.x) / LANES, lane = threadIdx.x % LANES;
  int start = rowStart[min(row, rows)], end = rowStart[min(row + 1, rows)];
  float sum = 0;
  if (end - start < LONG)
    for (int j = start + lane; j < end; j += LANES) sum += value[j] * x[column[j]];
  else if (lane == 0)
    longRows[atomicAdd(count, 1)] = row;
  for (int distance = LANES / 2; distance > 0; distance /= 2) sum += __shfl_xor_sync(0xffffffff, sum, distance);
  if (lane == 0 && row < rows) y[row] = sum;
}

__global__ void listedRows(const int *rowStart, const int *column, const float *value, const float *x, float *y,
                           const int *longRows, const int *count) {
  for (int i = blockIdx.x; i < *count; i += gridDim.x) {
    int row = longRows[i], end = rowStart[row + 1];
    float sum = 0;
    for (int j = rowStart[row] + threadIdx.x; j < end; j += THREADS) sum += value[j] * x[column[j]];
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(0xffffffff, sum, distance);
    if (threadIdx.x % 32 == 0) atomicAdd(&y[row], sum);
  }
}

void solve(const int *rowStart, const int *column, const float *value, const float *x, float *y, int rows) {
  int *longRows, *count;
  cudaMalloc(&longRows, rows * sizeof(int));
  cudaMalloc(&count, sizeof(int));
  cudaMemset(count, 0, sizeof(int));
  shortRows<<<(rows * LANES + THREADS - 1) / THREADS, THREADS>>>(rowStart, column, value, x, y, rows, longRows, count);
  listedRows<<<128, THREADS>>>(rowStart, column, value, x, y, longRows, count);
  cudaFree(longRows);
  cudaFree(count);
}
