// Branches and loops on which the lanes of a warp disagree, and their uniform counterparts.

// case: 120x68 16x16 0 int[2073600] int:1920 int:1080 int:1000
// case: 8x1080 256x1 0 int[2073600] int:1920 int:1080 int:1000
// case: 40x30 16x16 0 int[307200] int:640 int:480 int:100
extern "C" __global__ void mandelbrot(int *out, int width, int height, int limit) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (col >= width || row >= height) return;
    float cx = -2.2f + 3.2f * col / width, cy = -1.2f + 2.4f * row / height, x = 0, y = 0;
    int steps = 0;
    while (steps < limit && x * x + y * y < 4.0f) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
        steps++;
    }
    out[row * width + col] = steps;
}

// case: 11719 256 0 int[3000000] int:3000000
extern "C" __global__ void collatz(int *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned long long v = i + 1;
    int steps = 0;
    while (v != 1 && steps < 1000) {
        if (v % 2 == 0) v /= 2;
        else v = 3 * v + 1;
        steps++;
    }
    out[i] = steps;
}

__device__ inline float four_ways(int way, float x, int steps) {
    if (way == 0) {
        for (int k = 0; k < steps; k++) x = x * 0.99f + 0.01f;
    } else if (way == 1) {
        for (int k = 0; k < steps; k++) x = x * x * 0.5f + 0.1f;
    } else if (way == 2) {
        for (int k = 0; k < steps; k++) x = 3.5f * x * (1.0f - x);
    } else {
        for (int k = 0; k < steps; k++) x = fabsf(x - 0.7f) * 0.9f;
    }
    return x;
}

// case: 4096 256 0 float[1048576] float[1048576] int:500
extern "C" __global__ void branch_by_lane(const float *in, float *out, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = four_ways(i % 4, in[i], steps);
}

// case: 4096 256 0 float[1048576] float[1048576] int:500
extern "C" __global__ void branch_by_warp(const float *in, float *out, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = four_ways(i / 32 % 4, in[i], steps);
}

// case: 3907 256 0 int[1000000]~500..501 float[1000000] float[1000000] int:1000000
// case: 3907 256 0 int[1000000]~0..1000 float[1000000] float[1000000] int:1000000
// case: 3907 256 0 int[1000000]^0..4000 float[1000000] float[1000000] int:1000000
extern "C" __global__ void loop_of_data_length(const int *lengths, const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float x = in[i];
    for (int k = 0; k < lengths[i]; k++) x = 3.7f * x * (1.0f - x);
    out[i] = x;
}
