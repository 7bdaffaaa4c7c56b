#include <cuda.h>
#include "include/hopper.h"

constexpr int T = STRIP;  // every tile is 64×64

// Mapped is a copy of a matrix whose rows are aligned, and its tensor map.
struct Mapped {
  half *copy;
  TensorMap map;

  Mapped(const half *from, cuuint64_t rows, cuuint64_t cols) {
    cuuint64_t rowBytes = cols * sizeof(half), pitch = (rowBytes + 15) / 16 * 16;
    cudaMalloc(&copy, rows * pitch);
    cudaMemcpy2D(copy, pitch, from, rowBytes, rowBytes, rows, cudaMemcpyDeviceToDevice);
    cuuint64_t sides[] = {cols, rows, 1}, strides[] = {pitch, rows * pitch};
    cuuint32_t box[] = {T, T, 1}, steps[] = {1, 1, 1};
    cuTensorMapEncodeTiled((CUtensorMap *)&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 3, copy, sides, strides,
                           box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                           CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  }
  ~Mapped() { cudaFree(copy); }
};

__global__ void multiply(int M, int N, int K, float alpha, const __grid_constant__ TensorMap A,
                         const __grid_constant__ TensorMap B, float beta, float *C) {
  __shared__ __align__(1024) half a[T][T], b[T][T];
  __shared__ Mbarrier landed;
  int t = threadIdx.x, top = blockIdx.y * T, left = blockIdx.x * T;
  if (t == 0) landed.init(1);
  __syncthreads();

  float dot[T / 2] = {};
  for (int turn = 0; turn * T < K; turn++) {
    // TODO: have the TMA fetch both tiles, and wait for them.

    // TODO: multiply them with wgmma, and wait before they are replaced.
  }
  // TODO: update the elements of C that this thread holds.
}

void gemm(int M, int N, int K, float alpha, const half *A, const half *B,
          float beta, float *C) {
  Mapped a(A, M, K), b(B, K, N);
  multiply<<<dim3((N + T - 1) / T, (M + T - 1) / T), WARPGROUP>>>(M, N, K, alpha, a.map, b.map, beta, C);
}
