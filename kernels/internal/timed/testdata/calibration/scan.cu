// Inclusive prefix sums within segments of an array: by one thread, Hillis-Steele, Blelloch and shuffles.

// case: 19532 1024 4096 float[20000000] float[20000000] int:20000000
extern "C" __global__ void scan_one_thread(const float *in, float *out, int n) {
    extern __shared__ float sums[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    sums[t] = i < n ? in[i] : 0.0f;
    __syncthreads();
    if (t == 0)
        for (int k = 1; k < blockDim.x; k++) sums[k] += sums[k - 1];
    __syncthreads();
    if (i < n) out[i] = sums[t];
}

// case: 3907 256 1024 float[1000000] float[1000000] int:1000000
// case: 19532 1024 4096 float[20000000] float[20000000] int:20000000
extern "C" __global__ void scan_hillis_steele(const float *in, float *out, int n) {
    extern __shared__ float sums[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    sums[t] = i < n ? in[i] : 0.0f;
    __syncthreads();
    for (int step = 1; step < blockDim.x; step *= 2) {
        float before = t >= step ? sums[t - step] : 0.0f;
        __syncthreads();
        sums[t] += before;
        __syncthreads();
    }
    if (i < n) out[i] = sums[t];
}

// A block scans two elements per thread.
// case: 3907 128 1024 float[1000000] float[1000000] int:1000000
// case: 19532 512 4096 float[20000000] float[20000000] int:20000000
extern "C" __global__ void scan_blelloch(const float *in, float *out, int n) {
    extern __shared__ float sums[];
    int t = threadIdx.x, threads = blockDim.x, size = 2 * threads;
    int i = blockIdx.x * size + t, j = i + threads;
    float first = i < n ? in[i] : 0.0f, second = j < n ? in[j] : 0.0f;
    sums[t] = first;
    sums[t + threads] = second;
    for (int step = 1; step < size; step *= 2) {
        __syncthreads();
        int right = (t + 1) * 2 * step - 1;
        if (right < size) sums[right] += sums[right - step];
    }
    if (t == 0) sums[size - 1] = 0.0f;
    for (int step = threads; step > 0; step /= 2) {
        __syncthreads();
        int right = (t + 1) * 2 * step - 1;
        if (right < size) {
            float left = sums[right - step];
            sums[right - step] = sums[right];
            sums[right] += left;
        }
    }
    __syncthreads();
    if (i < n) out[i] = sums[t] + first;
    if (j < n) out[j] = sums[t + threads] + second;
}

__device__ inline float warp_scan(float value, int lane) {
    for (int step = 1; step < 32; step *= 2) {
        float before = __shfl_up_sync(0xffffffffu, value, step);
        if (lane >= step) value += before;
    }
    return value;
}

// case: 3907 256 0 float[1000000] float[1000000] int:1000000
// case: 19532 1024 0 float[20000000] float[20000000] int:20000000
extern "C" __global__ void scan_shuffles(const float *in, float *out, int n) {
    __shared__ float warp_totals[32];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    float sum = warp_scan(i < n ? in[i] : 0.0f, lane);
    if (lane == 31) warp_totals[warp] = sum;
    __syncthreads();
    if (warp == 0) warp_totals[lane] = warp_scan(lane < blockDim.x / 32 ? warp_totals[lane] : 0.0f, lane);
    __syncthreads();
    if (warp > 0) sum += warp_totals[warp - 1];
    if (i < n) out[i] = sum;
}
