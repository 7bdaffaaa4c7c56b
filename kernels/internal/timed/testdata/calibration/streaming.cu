// Streaming kernels: vector add, saxpy and copy, with different block sizes, grids and access widths.

// case: 524288 32 0 float[16777216] float[16777216] float[16777216] int:16777216
// case: 65536 256 0 float[16777216] float[16777216] float[16777216] int:16777216
// case: 16384 1024 0 float[16777216] float[16777216] float[16777216] int:16777216
extern "C" __global__ void vector_add(const float *a, const float *b, float *c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) c[i] = a[i] + b[i];
}

// case: 8 256 0 float[16777216] float[16777216] float[16777216] int:16777216
// case: 132 256 0 float[16777216] float[16777216] float[16777216] int:16777216
// case: 4224 256 0 float[16777216] float[16777216] float[16777216] int:16777216
extern "C" __global__ void vector_add_grid_stride(const float *a, const float *b, float *c, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        c[i] = a[i] + b[i];
}

// case: 16384 256 0 float[16777216] float[16777216] float[16777216] int:4194304
extern "C" __global__ void vector_add_float4(const float4 *a, const float4 *b, float4 *c, int quads) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < quads) {
        float4 x = a[i], y = b[i];
        c[i] = make_float4(x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w);
    }
}

// case: 16384 256 0 float[16777216] float[16777216] float[16777216] int:16777216 int:4
// case: 1024 256 0 float[16777216] float[16777216] float[16777216] int:16777216 int:64
extern "C" __global__ void vector_add_chunks(const float *a, const float *b, float *c, int n, int chunk) {
    int first = (blockIdx.x * blockDim.x + threadIdx.x) * chunk;
    int last = min(first + chunk, n);
    for (int i = first; i < last; i++) c[i] = a[i] + b[i];
}

// case: 31250 64 0 float[2000000] float[2000000] float:2 int:2000000
// case: 7813 256 0 float[2000000] float[2000000] float:2 int:2000000
// case: 21485 256 0 float[5500000] float[5500000] float:2 int:5500000
extern "C" __global__ void saxpy(const float *x, float *y, float a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}

// case: 312500 256 0 uchar[80000000] uchar[80000000] long:80000000
extern "C" __global__ void copy_bytes(const unsigned char *in, unsigned char *out, size_t n) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i];
}

// case: 19532 256 0 uchar[80000000] uchar[80000000] long:5000000
extern "C" __global__ void copy_16_bytes(const uint4 *in, uint4 *out, size_t n) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i];
}
