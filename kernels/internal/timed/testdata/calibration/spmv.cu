// Sparse matrix times vector, with a thread or a warp per row, on regular, irregular and long rows.

// case: 1954 256 0 int[500001]+16..17 int[8000016]~0..500000 float[8000016] float[500000] float[500000] int:500000
// case: 1954 256 0 int[500001]+0..32 int[15500032]~0..500000 float[15500032] float[500000] float[500000] int:500000
// case: 32 256 0 int[8001]+0..512 int[4096512]~0..8000 float[4096512] float[8000] float[8000] int:8000
extern "C" __global__ void spmv_thread_per_row(const int *starts, const int *columns, const float *values,
                                               const float *x, float *y, int rows) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0.0f;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}

// case: 62500 256 0 int[500001]+16..17 int[8000016]~0..500000 float[8000016] float[500000] float[500000] int:500000
// case: 62500 256 0 int[500001]+0..32 int[15500032]~0..500000 float[15500032] float[500000] float[500000] int:500000
// case: 1000 256 0 int[8001]+0..512 int[4096512]~0..8000 float[4096512] float[8000] float[8000] int:8000
extern "C" __global__ void spmv_warp_per_row(const int *starts, const int *columns, const float *values,
                                             const float *x, float *y, int rows) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    float sum = 0.0f;
    for (int k = starts[row] + lane; k < starts[row + 1]; k += 32) sum += values[k] * x[columns[k]];
    for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(0xffffffffu, sum, offset);
    if (lane == 0) y[row] = sum;
}

// Every row has the same length, and the k-th entries of all rows lie together.
// case: 1954 256 0 int[8000000]~0..500000 float[8000000] float[500000] float[500000] int:500000 int:16
extern "C" __global__ void spmv_ell(const int *columns, const float *values, const float *x, float *y,
                                    int rows, int length) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0.0f;
    for (int k = 0; k < length; k++) sum += values[k * rows + row] * x[columns[k * rows + row]];
    y[row] = sum;
}
