// Histograms: global atomics on few, many and skewed bins, private bins in shared memory, and float weights.

// case: 15625 256 0 uchar[4000000]~0..8 int[256] int:4000000
// case: 15625 256 0 uchar[4000000]~0..256 int[256] int:4000000
// case: 15625 256 0 uchar[4000000]^0..256 int[256] int:4000000
extern "C" __global__ void histogram_global(const unsigned char *values, unsigned *bins, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&bins[values[i]], 1u);
}

// case: 15625 256 0 int[4000000]~0..4096 int[4096] int:4000000
// case: 15625 256 0 int[4000000]~0..1000000 int[1000000] int:4000000
extern "C" __global__ void histogram_many_bins(const int *values, unsigned *bins, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&bins[values[i]], 1u);
}

// case: 528 256 0 uchar[4000000]~0..8 int[256] int:4000000
// case: 528 256 0 uchar[4000000]~0..256 int[256] int:4000000
// case: 15625 256 0 uchar[4000000]~0..256 int[256] int:4000000
extern "C" __global__ void histogram_private(const unsigned char *values, unsigned *bins, int n) {
    __shared__ unsigned counts[256];
    for (int b = threadIdx.x; b < 256; b += blockDim.x) counts[b] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&counts[values[i]], 1u);
    __syncthreads();
    for (int b = threadIdx.x; b < 256; b += blockDim.x) atomicAdd(&bins[b], counts[b]);
}

// case: 11719 256 0 int[3000000]~0..1024 float[3000000] float[1024] int:3000000
extern "C" __global__ void histogram_weighted(const int *values, const float *weights, float *bins, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&bins[values[i]], weights[i]);
}

// case: 528 256 0 int[3000000]~0..1024 float[3000000] float[1024] int:3000000
// case: 528 256 0 int[3000000]^0..1024 float[3000000] float[1024] int:3000000
extern "C" __global__ void histogram_weighted_private(const int *values, const float *weights, float *bins, int n) {
    __shared__ float sums[1024];
    for (int b = threadIdx.x; b < 1024; b += blockDim.x) sums[b] = 0.0f;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&sums[values[i]], weights[i]);
    __syncthreads();
    for (int b = threadIdx.x; b < 1024; b += blockDim.x) atomicAdd(&bins[b], sums[b]);
}
