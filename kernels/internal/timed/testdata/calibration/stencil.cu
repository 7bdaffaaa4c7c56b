// Stencils in one, two and three dimensions, with and without tiles in shared memory.

#define RADIUS 8

// case: 5860 256 0 float[1500000] float[1500000] int:1500000
// case: 78125 256 0 float[20000000] float[20000000] int:20000000
extern "C" __global__ void stencil_1d(const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < RADIUS || i >= n - RADIUS) return;
    float sum = 0.0f;
    for (int k = -RADIUS; k <= RADIUS; k++) sum += in[i + k];
    out[i] = sum / (2 * RADIUS + 1);
}

// case: 78125 256 0 float[20000000] float[20000000] int:20000000
extern "C" __global__ void stencil_1d_tiled(const float *in, float *out, int n) {
    __shared__ float tile[256 + 2 * RADIUS];
    int t = threadIdx.x, i = blockIdx.x * 256 + t;
    tile[t + RADIUS] = i < n ? in[i] : 0.0f;
    if (t < RADIUS) {
        tile[t] = i >= RADIUS ? in[i - RADIUS] : 0.0f;
        tile[t + 256 + RADIUS] = i + 256 < n ? in[i + 256] : 0.0f;
    }
    __syncthreads();
    if (i < RADIUS || i >= n - RADIUS) return;
    float sum = 0.0f;
    for (int k = 0; k <= 2 * RADIUS; k++) sum += tile[t + k];
    out[i] = sum / (2 * RADIUS + 1);
}

// case: 75x300 32x8 0 float[5760000] float[5760000] int:2400 int:2400
// case: 157x500 32x8 0 float[20000000] float[20000000] int:5000 int:4000
extern "C" __global__ void stencil_2d(const float *in, float *out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || x >= width - 1 || y < 1 || y >= height - 1) return;
    int i = y * width + x;
    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
}

// Neighbouring threads take neighbouring rows.
// case: 125x625 32x8 0 float[20000000] float[20000000] int:5000 int:4000
extern "C" __global__ void stencil_2d_swapped(const float *in, float *out, int width, int height) {
    int y = blockIdx.x * blockDim.x + threadIdx.x;
    int x = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || x >= width - 1 || y < 1 || y >= height - 1) return;
    int i = y * width + x;
    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
}

// case: 313x250 16x16 0 float[20000000] float[20000000] int:5000 int:4000
extern "C" __global__ void stencil_2d_tiled(const float *in, float *out, int width, int height) {
    __shared__ float tile[18][18];
    int left = blockIdx.x * 16, top = blockIdx.y * 16;
    int tx = threadIdx.x, ty = threadIdx.y;
    for (int k = ty * 16 + tx; k < 18 * 18; k += 256) {
        int col = min(max(left + k % 18 - 1, 0), width - 1);
        int row = min(max(top + k / 18 - 1, 0), height - 1);
        tile[k / 18][k % 18] = in[row * width + col];
    }
    __syncthreads();
    int x = left + tx, y = top + ty;
    if (x < 1 || x >= width - 1 || y < 1 || y >= height - 1) return;
    out[y * width + x] = 0.2f * (tile[ty + 1][tx + 1] + tile[ty + 1][tx] + tile[ty + 1][tx + 2] +
                                 tile[ty][tx + 1] + tile[ty + 2][tx + 1]);
}

// case: 36x36x36 8x8x8 0 float[23887872] float[23887872] int:288
// case: 9x72x144 32x4x2 0 float[23887872] float[23887872] int:288
extern "C" __global__ void stencil_3d(const float *in, float *out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < 1 || x >= n - 1 || y < 1 || y >= n - 1 || z < 1 || z >= n - 1) return;
    int i = (z * n + y) * n + x;
    out[i] = 0.4f * in[i] + 0.1f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n]);
}

// A block loads 8 x 8 x 8 points and computes the inner 6 x 6 x 6.
// case: 48x48x48 8x8x8 0 float[23887872] float[23887872] int:288
extern "C" __global__ void stencil_3d_tiled(const float *in, float *out, int n) {
    __shared__ float tile[8][8][8];
    int tx = threadIdx.x, ty = threadIdx.y, tz = threadIdx.z;
    int x = blockIdx.x * 6 + tx, y = blockIdx.y * 6 + ty, z = blockIdx.z * 6 + tz;
    int i = (z * n + y) * n + x;
    if (x < n && y < n && z < n) tile[tz][ty][tx] = in[i];
    __syncthreads();
    if (tx < 1 || tx > 6 || ty < 1 || ty > 6 || tz < 1 || tz > 6) return;
    if (x >= n - 1 || y >= n - 1 || z >= n - 1) return;
    out[i] = 0.4f * tile[tz][ty][tx] + 0.1f * (tile[tz][ty][tx - 1] + tile[tz][ty][tx + 1] + tile[tz][ty - 1][tx] +
                                               tile[tz][ty + 1][tx] + tile[tz - 1][ty][tx] + tile[tz + 1][ty][tx]);
}
