// Latency-bound kernels with few warps at a time: unused shared memory, tiny blocks and tiny grids.

// Each thread follows a chain of indexes; every value of next is an index into it.
// case: 4096 64 0 int[4000000]~0..4000000 int[262144] int:16
// case: 4096 64 49152 int[4000000]~0..4000000 int[262144] int:16
// case: 65536 4 0 int[4000000]~0..4000000 int[262144] int:16
extern "C" __global__ void follow_chain(const int *next, int *out, int hops) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, at = i;
    for (int k = 0; k < hops; k++) at = next[at];
    out[i] = at;
}

// case: 125000 128 0 float[16000000] float[16000000] int:16000000
// case: 125000 128 24576 float[16000000] float[16000000] int:16000000
// case: 1000000 16 0 float[16000000] float[16000000] int:16000000
extern "C" __global__ void one_load_each(const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 2.0f * in[i] + 1.0f;
}

// case: 1 1 0 float[20000] float[20000] int:20000
// case: 1 256 0 float[1000000] float[1000000] int:1000000
// case: 140 1024 0 float[1000000] float[1000000] int:1000000
extern "C" __global__ void stride_over_all(const float *in, float *out, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        out[i] = 2.0f * in[i] + 1.0f;
}

// One long chain of dependent arithmetic in each thread.
// case: 2112 32 0 float[67584] float[67584] int:10000
// case: 2112 32 49152 float[67584] float[67584] int:10000
// case: 265 1024 0 float[271360] float[271360] int:10000
extern "C" __global__ void dependent_arithmetic(const float *in, float *out, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = in[i];
    for (int k = 0; k < steps; k++) x = 3.7f * x * (1.0f - x);
    out[i] = x;
}
