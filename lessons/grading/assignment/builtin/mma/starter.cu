#include <cuda_fp16.h>

// launch: grid(ceil(N, 32), ceil(M, 32)) block(128) shared(0)
__global__ void gemm(int M, int N, int K, float alpha,
                     const half *A, const half *B,
                     float beta, float *C) {
  __shared__ __align__(32) half a[32][40], b[32][40];
  int top = blockIdx.y * 32, left = blockIdx.x * 32;
  int y = threadIdx.x / 64 * 16, x = threadIdx.x / 32 % 2 * 16;  // the warp's 16×16 of C

  int lane = threadIdx.x % 32;
  float dot[2][4] = {};  // of the left and the right 16×8
  for (int k0 = 0; k0 < K; k0 += 32) {
    for (int e = threadIdx.x; e < 32 * 32; e += 128) {
      int r = e / 32, c = e % 32;
      a[r][c] = top + r < M && k0 + c < K ? A[(top + r) * K + k0 + c] : __float2half(0);
      b[r][c] = k0 + r < K && left + c < N ? B[(k0 + r) * N + left + c] : __float2half(0);
    }
    __syncthreads();
    // TODO: for each 16 along K, two ldmatrix and two mma.sync.
    __syncthreads();
  }
  // TODO: update the elements of C that this lane holds.
}
