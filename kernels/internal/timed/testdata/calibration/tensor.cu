// Products of square half-precision matrices on the tensor cores, with WMMA.
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda;

typedef wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> FragmentA;
typedef wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> FragmentB;
typedef wmma::fragment<wmma::accumulator, 16, 16, 16, float> FragmentC;

// Each warp computes 16 x 16 results straight from global memory.
// case: 5x5 128x4 0 half[102400] half[102400] float[102400] int:320
// case: 32x32 128x4 0 half[4194304] half[4194304] float[4194304] int:2048
extern "C" __global__ void wmma_global(const half *a, const half *b, float *c, int n) {
    int col = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 16;
    int row = (blockIdx.y * blockDim.y + threadIdx.y) * 16;
    FragmentA fa;
    FragmentB fb;
    FragmentC sum;
    wmma::fill_fragment(sum, 0.0f);
    for (int k = 0; k < n; k += 16) {
        wmma::load_matrix_sync(fa, a + row * n + k, n);
        wmma::load_matrix_sync(fb, b + k * n + col, n);
        wmma::mma_sync(sum, fa, fb, sum);
    }
    wmma::store_matrix_sync(c + row * n + col, sum, n, wmma::mem_row_major);
}

// Four warps compute 64 x 64 results. Vector is the unit in which the tiles are copied.
template <typename Vector, int PAD>
__device__ void through_shared(const half *a, const half *b, float *c, int n) {
    const int WIDTH = sizeof(Vector) / sizeof(half), PITCH = 64 + PAD;
    __shared__ __align__(32) half as[64 * PITCH];
    __shared__ __align__(32) half bs[64 * PITCH];
    int warp = threadIdx.x / 32, y = warp / 2 * 32, x = warp % 2 * 32;
    int top = blockIdx.y * 64, left = blockIdx.x * 64;
    FragmentC sum[2][2];
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) wmma::fill_fragment(sum[i][j], 0.0f);
    for (int base = 0; base < n; base += 64) {
        for (int i = threadIdx.x * WIDTH; i < 64 * 64; i += 128 * WIDTH) {
            int row = i / 64, col = i % 64;
            *(Vector *)&as[row * PITCH + col] = *(const Vector *)&a[(top + row) * n + base + col];
            *(Vector *)&bs[row * PITCH + col] = *(const Vector *)&b[(base + row) * n + left + col];
        }
        __syncthreads();
        for (int k = 0; k < 64; k += 16) {
            FragmentA fa[2];
            FragmentB fb[2];
            for (int i = 0; i < 2; i++) {
                wmma::load_matrix_sync(fa[i], &as[(y + i * 16) * PITCH + k], PITCH);
                wmma::load_matrix_sync(fb[i], &bs[k * PITCH + x + i * 16], PITCH);
            }
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 2; j++) wmma::mma_sync(sum[i][j], fa[i], fb[j], sum[i][j]);
        }
        __syncthreads();
    }
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            wmma::store_matrix_sync(c + (top + y + i * 16) * n + left + x + j * 16, sum[i][j], n,
                                    wmma::mem_row_major);
}

// case: 32x32 128 0 half[4194304] half[4194304] float[4194304] int:2048
extern "C" __global__ void wmma_shared(const half *a, const half *b, float *c, int n) {
    through_shared<half, 0>(a, b, c, n);
}

// case: 5x5 128 0 half[102400] half[102400] float[102400] int:320
// case: 32x32 128 0 half[4194304] half[4194304] float[4194304] int:2048
// case: 64x64 128 0 half[16777216] half[16777216] float[16777216] int:4096
extern "C" __global__ void wmma_shared_padded(const half *a, const half *b, float *c, int n) {
    through_shared<int4, 8>(a, b, c, n);
}
