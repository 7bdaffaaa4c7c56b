// Per-thread arrays in local memory: indexes known only at run time, and spilled registers.

// Each thread counts its own values and writes the largest count. The values are below BINS.
template <int BINS>
__device__ void largest_count(const unsigned char *in, int *out, int n, int each) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int counts[BINS];
    for (int b = 0; b < BINS; b++) counts[b] = 0;
    for (int k = 0; k < each; k++) counts[in[k * n + i] % BINS]++;
    int largest = 0;
    for (int b = 0; b < BINS; b++) largest = max(largest, counts[b]);
    out[i] = largest;
}

// case: 782 256 0 uchar[12800000]~0..16 int[200000] int:200000 int:64
extern "C" __global__ void private_counts_16(const unsigned char *in, int *out, int n, int each) {
    largest_count<16>(in, out, n, each);
}

// case: 782 256 0 uchar[12800000]~0..256 int[200000] int:200000 int:64
extern "C" __global__ void private_counts_256(const unsigned char *in, int *out, int n, int each) {
    largest_count<256>(in, out, n, each);
}

// Every lane uses the same run-time index into its history.
// case: 1024 256 0 float[262144] float[262144] int:300 int:7
extern "C" __global__ void private_ring(const float *in, float *out, int steps, int lag) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float history[16], x = in[i];
    for (int k = 0; k < 16; k++) history[k] = x * k;
    for (int k = 0; k < steps; k++) {
        x = 0.5f * (x + history[(k + lag) & 15]);
        history[k & 15] = x;
    }
    out[i] = x;
}

// Each thread sorts its own values, at most 64, into the output.
// case: 782 128 0 int[6400000]~0..100000 int[6400000] int:100000 int:64
// case: 782 128 0 int[900000]~0..100000 int[900000] int:100000 int:9
extern "C" __global__ void private_insertion_sort(const int *in, int *out, int n, int each) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int sorted[64];
    for (int k = 0; k < each; k++) {
        int v = in[k * n + i], j = k;
        for (; j > 0 && sorted[j - 1] > v; j--) sorted[j] = sorted[j - 1];
        sorted[j] = v;
    }
    for (int k = 0; k < each; k++) out[k * n + i] = sorted[k];
}

// Each thread sums SIDE x SIDE outer products. in is steps x SIDE x threads, out SIDE x SIDE x threads.
template <int SIDE>
__device__ __forceinline__ void outer_products(const float *in, const float *weights, float *out, int steps) {
    int t = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
    float sum[SIDE][SIDE] = {};
    for (int k = 0; k < steps; k++) {
        float w[SIDE];
#pragma unroll
        for (int j = 0; j < SIDE; j++) w[j] = weights[k * SIDE + j];
#pragma unroll
        for (int i = 0; i < SIDE; i++) {
            float x = in[(k * SIDE + i) * threads + t];
#pragma unroll
            for (int j = 0; j < SIDE; j++) sum[i][j] += x * w[j];
        }
    }
#pragma unroll
    for (int i = 0; i < SIDE; i++)
#pragma unroll
        for (int j = 0; j < SIDE; j++) out[(i * SIDE + j) * threads + t] = sum[i][j];
}

// case: 264 256 0 float[27033600] float[400] float[4325376] int:50
extern "C" __global__ void tile_in_registers(const float *in, const float *weights, float *out, int steps) {
    outer_products<8>(in, weights, out, steps);
}

// case: 264 256 0 float[27033600] float[400] float[4325376] int:50
extern "C" __global__ void __launch_bounds__(256, 6)
tile_spilled_by_bounds(const float *in, const float *weights, float *out, int steps) {
    outer_products<8>(in, weights, out, steps);
}

// case: 200 128 0 float[23040000] float[900] float[8294400] int:50
extern "C" __global__ void tile_too_large(const float *in, const float *weights, float *out, int steps) {
    outer_products<18>(in, weights, out, steps);
}
