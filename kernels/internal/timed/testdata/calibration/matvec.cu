// Dense matrix times vector: a thread per row, a thread per column, and a warp per row.

// case: 16 128 0 float[3000000] float[1500] float[2000] int:2000 int:1500
// case: 32 256 0 float[33554432] float[4096] float[8192] int:8192 int:4096
extern "C" __global__ void matvec_thread_per_row(const float *matrix, const float *x, float *y, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0.0f;
    for (int col = 0; col < cols; col++) sum += matrix[row * cols + col] * x[col];
    y[row] = sum;
}

// The sum is kept in global memory.
// case: 32 256 0 float[33554432] float[4096] float[8192] int:8192 int:4096
extern "C" __global__ void matvec_sum_in_memory(const float *matrix, const float *x, float *y, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    y[row] = 0.0f;
    for (int col = 0; col < cols; col++) y[row] += matrix[row * cols + col] * x[col];
}

// The matrix is stored transposed, so each thread walks down a column.
// case: 16 128 0 float[3000000] float[1500] float[2000] int:2000 int:1500
// case: 32 256 0 float[33554432] float[4096] float[8192] int:8192 int:4096
extern "C" __global__ void matvec_thread_per_column(const float *transposed, const float *x, float *y, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0.0f;
    for (int col = 0; col < cols; col++) sum += transposed[col * rows + row] * x[col];
    y[row] = sum;
}

// case: 250 256 0 float[3000000] float[1500] float[2000] int:2000 int:1500
// case: 1024 256 0 float[33554432] float[4096] float[8192] int:8192 int:4096
extern "C" __global__ void matvec_warp_per_row(const float *matrix, const float *x, float *y, int rows, int cols) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    float sum = 0.0f;
    for (int col = lane; col < cols; col += 32) sum += matrix[row * cols + col] * x[col];
    for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(0xffffffffu, sum, offset);
    if (lane == 0) y[row] = sum;
}
