// Sums of an array: trees in shared memory, shuffles, and atomics per thread, per warp and per block.

__device__ inline float warp_sum(float value) {
    for (int offset = 16; offset > 0; offset /= 2) value += __shfl_down_sync(0xffffffffu, value, offset);
    return value;
}

// Thread 0 gets the sum. The block must be whole warps.
__device__ inline float block_sum(float value) {
    __shared__ float warp_sums[32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    value = warp_sum(value);
    if (lane == 0) warp_sums[warp] = value;
    __syncthreads();
    if (warp == 0) value = warp_sum(lane < blockDim.x / 32 ? warp_sums[lane] : 0.0f);
    return value;
}

// case: 7813 256 1024 float[2000000] float[7813] int:2000000
// case: 125000 256 1024 float[32000000] float[125000] int:32000000
extern "C" __global__ void reduce_interleaved(const float *in, float *sums, int n) {
    extern __shared__ float partial[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    partial[t] = i < n ? in[i] : 0.0f;
    __syncthreads();
    for (int step = 1; step < blockDim.x; step *= 2) {
        if (t % (2 * step) == 0) partial[t] += partial[t + step];
        __syncthreads();
    }
    if (t == 0) sums[blockIdx.x] = partial[0];
}

// case: 125000 256 1024 float[32000000] float[125000] int:32000000
// case: 31250 1024 4096 float[32000000] float[31250] int:32000000
extern "C" __global__ void reduce_sequential(const float *in, float *sums, int n) {
    extern __shared__ float partial[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    partial[t] = i < n ? in[i] : 0.0f;
    __syncthreads();
    for (int step = blockDim.x / 2; step > 0; step /= 2) {
        if (t < step) partial[t] += partial[t + step];
        __syncthreads();
    }
    if (t == 0) sums[blockIdx.x] = partial[0];
}

// case: 62500 256 1024 float[32000000] float[62500] int:32000000
extern "C" __global__ void reduce_first_add(const float *in, float *sums, int n) {
    extern __shared__ float partial[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x * 2 + t;
    float sum = i < n ? in[i] : 0.0f;
    if (i + blockDim.x < n) sum += in[i + blockDim.x];
    partial[t] = sum;
    __syncthreads();
    for (int step = blockDim.x / 2; step > 0; step /= 2) {
        if (t < step) partial[t] += partial[t + step];
        __syncthreads();
    }
    if (t == 0) sums[blockIdx.x] = partial[0];
}

// case: 125000 256 0 float[32000000] float[125000] int:32000000
extern "C" __global__ void reduce_shuffles(const float *in, float *sums, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = block_sum(i < n ? in[i] : 0.0f);
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

// case: 1056 256 0 float[10000000] float[1056] int:10000000
// case: 1056 256 0 float[32000000] float[1056] int:32000000
extern "C" __global__ void reduce_grid_stride(const float *in, float *sums, int n) {
    float sum = 0.0f;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += in[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

// case: 7813 256 0 float[2000000] float[1] int:2000000
extern "C" __global__ void reduce_atomic_per_thread(const float *in, float *total, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(total, in[i]);
}

// case: 7813 256 0 float[2000000] float[1] int:2000000
// case: 125000 256 0 float[32000000] float[1] int:32000000
extern "C" __global__ void reduce_atomic_per_warp(const float *in, float *total, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = warp_sum(i < n ? in[i] : 0.0f);
    if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

// case: 7813 256 0 float[2000000] float[1] int:2000000
// case: 125000 256 0 float[32000000] float[1] int:32000000
extern "C" __global__ void reduce_atomic_per_block(const float *in, float *total, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = block_sum(i < n ? in[i] : 0.0f);
    if (threadIdx.x == 0) atomicAdd(total, sum);
}
