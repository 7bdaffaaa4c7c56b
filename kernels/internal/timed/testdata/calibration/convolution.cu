// Convolutions in one and two dimensions, with the filter in global or constant memory.

#define RADIUS_1D 15
#define TAPS_1D (2 * RADIUS_1D + 1)
#define RADIUS_2D 3
#define TAPS_2D (2 * RADIUS_2D + 1)

__constant__ float filter_1d[TAPS_1D] = {0.25f, 0.5f, 0.25f};
__constant__ float filter_2d[TAPS_2D * TAPS_2D] = {0.25f, 0.5f, 0.25f};

// case: 39063 256 0 float[10000000] float[31] float[10000000] int:10000000 int:15
// case: 79 256 0 float[20000] float[1025] float[20000] int:20000 int:512
extern "C" __global__ void conv1d_global(const float *in, const float *filter, float *out, int n, int radius) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float sum = 0;
    for (int k = -radius; k <= radius; k++)
        if (i + k >= 0 && i + k < n) sum += in[i + k] * filter[k + radius];
    out[i] = sum;
}

// case: 39063 256 0 float[10000000] float[10000000] int:10000000
extern "C" __global__ void conv1d_constant(const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float sum = 0;
    for (int k = -RADIUS_1D; k <= RADIUS_1D; k++)
        if (i + k >= 0 && i + k < n) sum += in[i + k] * filter_1d[k + RADIUS_1D];
    out[i] = sum;
}

// case: 39063 256 1144 float[10000000] float[10000000] int:10000000
extern "C" __global__ void conv1d_shared(const float *in, float *out, int n) {
    extern __shared__ float line[];
    int first = blockIdx.x * blockDim.x;
    for (int j = threadIdx.x; j < blockDim.x + 2 * RADIUS_1D; j += blockDim.x) {
        int from = first + j - RADIUS_1D;
        line[j] = from >= 0 && from < n ? in[from] : 0.0f;
    }
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < TAPS_1D; k++) sum += line[threadIdx.x + k] * filter_1d[k];
    int i = first + threadIdx.x;
    if (i < n) out[i] = sum;
}

// case: 240x135 16x16 0 float[8294400] float[49] float[8294400] int:3840 int:2160 int:3
// case: 40x30 16x16 0 float[307200] float[9] float[307200] int:640 int:480 int:1
extern "C" __global__ void conv2d_global(const float *in, const float *filter, float *out, int width, int height,
                                         int radius) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int taps = 2 * radius + 1;
    float sum = 0;
    for (int i = 0; i < taps; i++)
        for (int j = 0; j < taps; j++) {
            int row = y + i - radius, col = x + j - radius;
            if (row >= 0 && row < height && col >= 0 && col < width)
                sum += in[row * width + col] * filter[i * taps + j];
        }
    out[y * width + x] = sum;
}

// case: 240x135 16x16 0 float[8294400] float[8294400] int:3840 int:2160
// case: 3840x17 1x128 0 float[8294400] float[8294400] int:3840 int:2160
extern "C" __global__ void conv2d_constant(const float *in, float *out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float sum = 0;
    for (int i = 0; i < TAPS_2D; i++)
        for (int j = 0; j < TAPS_2D; j++) {
            int row = y + i - RADIUS_2D, col = x + j - RADIUS_2D;
            if (row >= 0 && row < height && col >= 0 && col < width)
                sum += in[row * width + col] * filter_2d[i * TAPS_2D + j];
        }
    out[y * width + x] = sum;
}

// case: 240x135 16x16 0 float[8294400] float[8294400] int:3840 int:2160
extern "C" __global__ void conv2d_shared(const float *in, float *out, int width, int height) {
    const int SIDE = 16 + 2 * RADIUS_2D;
    __shared__ float tile[SIDE][SIDE];
    int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * 16, top = blockIdx.y * 16;
    for (int i = ty; i < SIDE; i += 16)
        for (int j = tx; j < SIDE; j += 16) {
            int row = top + i - RADIUS_2D, col = left + j - RADIUS_2D;
            bool inside = row >= 0 && row < height && col >= 0 && col < width;
            tile[i][j] = inside ? in[row * width + col] : 0.0f;
        }
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < TAPS_2D; i++)
        for (int j = 0; j < TAPS_2D; j++) sum += tile[ty + i][tx + j] * filter_2d[i * TAPS_2D + j];
    if (left + tx < width && top + ty < height) out[(top + ty) * width + left + tx] = sum;
}
