// Softmax and layer norm of the rows of a matrix, by a thread, a warp or a block per row.

// case: 32 256 0 float[8192000]~-4..4 float[8192000] int:8192 int:1000
// case: 782 128 0 float[1000000]~-4..4 float[1000000] int:100000 int:10
extern "C" __global__ void softmax_thread(const float *in, float *out, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    const float *x = in + row * cols;
    float top = -1e30f, sum = 0;
    for (int i = 0; i < cols; i++) top = fmaxf(top, x[i]);
    for (int i = 0; i < cols; i++) sum += expf(x[i] - top);
    for (int i = 0; i < cols; i++) out[row * cols + i] = expf(x[i] - top) / sum;
}

__device__ inline float warp_sum(float v) {
    for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(0xffffffff, v, d);
    return v;
}

template <bool FAST>
__device__ void by_warp(const float *in, float *out, int rows, int cols) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    const float *x = in + row * cols;
    float top = -1e30f, sum = 0;
    for (int i = lane; i < cols; i += 32) top = fmaxf(top, x[i]);
    for (int d = 16; d > 0; d /= 2) top = fmaxf(top, __shfl_xor_sync(0xffffffff, top, d));
    for (int i = lane; i < cols; i += 32) sum += FAST ? __expf(x[i] - top) : expf(x[i] - top);
    sum = warp_sum(sum);
    float scale = 1.0f / sum;
    for (int i = lane; i < cols; i += 32)
        out[row * cols + i] = FAST ? __expf(x[i] - top) * scale : expf(x[i] - top) / sum;
}

// case: 1024 256 0 float[8192000]~-4..4 float[8192000] int:8192 int:1000
// case: 12500 256 0 float[1000000]~-4..4 float[1000000] int:100000 int:10
extern "C" __global__ void softmax_warp(const float *in, float *out, int rows, int cols) {
    by_warp<false>(in, out, rows, cols);
}

// case: 1024 256 0 float[8192000]~-4..4 float[8192000] int:8192 int:1000
extern "C" __global__ void softmax_warp_fast(const float *in, float *out, int rows, int cols) {
    by_warp<true>(in, out, rows, cols);
}

// case: 8192 256 1024 float[8192000]~-4..4 float[8192000] int:1000
// case: 48 1024 4096 float[2412336]~-4..4 float[2412336] int:50257
extern "C" __global__ void softmax_block(const float *in, float *out, int cols) {
    extern __shared__ float partial[];
    const float *x = in + blockIdx.x * cols;
    int t = threadIdx.x;
    float top = -1e30f, sum = 0;
    for (int i = t; i < cols; i += blockDim.x) top = fmaxf(top, x[i]);
    partial[t] = top;
    __syncthreads();
    for (int d = blockDim.x / 2; d > 0; d /= 2) {
        if (t < d) partial[t] = fmaxf(partial[t], partial[t + d]);
        __syncthreads();
    }
    top = partial[0];
    __syncthreads();
    for (int i = t; i < cols; i += blockDim.x) sum += expf(x[i] - top);
    partial[t] = sum;
    __syncthreads();
    for (int d = blockDim.x / 2; d > 0; d /= 2) {
        if (t < d) partial[t] += partial[t + d];
        __syncthreads();
    }
    sum = partial[0];
    for (int i = t; i < cols; i += blockDim.x) out[blockIdx.x * cols + i] = expf(x[i] - top) / sum;
}

// case: 7500 128 0 float[23040000] float[768] float[768] float[23040000] int:30000 int:768
extern "C" __global__ void layer_norm(const float *in, const float *gain, const float *bias, float *out, int rows,
                                      int cols) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    const float *x = in + row * cols;
    float sum = 0, squares = 0;
    for (int i = lane; i < cols; i += 32) sum += x[i];
    float mean = warp_sum(sum) / cols;
    for (int i = lane; i < cols; i += 32) squares += (x[i] - mean) * (x[i] - mean);
    float scale = rsqrtf(warp_sum(squares) / cols + 1e-5f);
    for (int i = lane; i < cols; i += 32) out[row * cols + i] = (x[i] - mean) * scale * gain[i] + bias[i];
}
