// A producer warp keeps a ring of stages full, for one warpgroup of consumers.
#include <cuda.h>
#include "include/persistent.h"

constexpr int STAGES = 2;

__global__ void align(int cols, int stride, const half *from, half *to) {
  for (int c = threadIdx.x; c < cols; c += blockDim.x) to[blockIdx.x * stride + c] = from[blockIdx.x * cols + c];
}

__global__ void ring(Product p, const __grid_constant__ TensorMap A, const __grid_constant__ TensorMap B) {
  __shared__ __align__(1024) half tiles[STAGES][2][64][STRIP];
  __shared__ __align__(16) Patch patches[4];
  __shared__ Mbarrier full[STAGES], empty[STAGES];
  if (threadIdx.x < STAGES) full[threadIdx.x].init(1), empty[threadIdx.x].init(WARPGROUP);
  __syncthreads();

  Task task = Tasks<64, 64, STRIP>(p)[blockIdx.x];
  if (threadIdx.x == WARPGROUP)
    for (int step = 0; step < task.steps; step++) {
      int s = step % STAGES;
      empty[s].wait(step / STAGES - 1);
      full[s].arriveAndExpect(sizeof tiles[s]);
      A.copy(tiles[s][0], task.row, step * STRIP, full[s]);
      B.copy(tiles[s][1], step * STRIP, task.col, full[s]);
    }
  if (threadIdx.x >= WARPGROUP) return;

  float sum[32] = {};
  for (int step = 0; step < task.steps; step++) {
    int s = step % STAGES;
    full[s].wait(step / STAGES);
    beginBatch();
#pragma unroll
    for (int k = 0; k < STRIP; k += 16)
      wgmma<half>(sum, describe(&tiles[s][0][0][k]), describe(tiles[s][1][k], sizeof tiles[s][1]), 1);
    commitBatch();
    awaitBatches<0>(sum);
    empty[s].arrive();
  }
  writeSums(p, task, sum, patches[threadIdx.x / 32]);
}

static TensorMap mapOf(const half *matrix, int rows, int cols, half **scratch) {
  int stride = (cols + 7) & ~7;
  cudaMalloc(scratch, sizeof(half) * rows * stride);
  align<<<rows, 64>>>(cols, stride, matrix, *scratch);

  const cuuint64_t extents[3] = {cuuint64_t(cols), cuuint64_t(rows), 1};
  const cuuint64_t pitches[2] = {sizeof(half) * stride, sizeof(half) * stride * rows};
  const cuuint32_t box[3] = {STRIP, 64, 1}, ones[3] = {1, 1, 1};
  TensorMap map;
  cuTensorMapEncodeTiled(reinterpret_cast<CUtensorMap *>(&map), CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 3, *scratch,
                         extents, pitches, box, ones, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                         CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return map;
}

void gemm(int M, int N, int K, float alpha, const half *A, const half *B,
          float beta, float *C) {
  half *scratch[2];
  TensorMap a = mapOf(A, M, K, &scratch[0]), b = mapOf(B, K, N, &scratch[1]);
  ring<<<((M + 63) / 64) * ((N + 63) / 64), WARPGROUP + 32>>>({M, N, K, 1, alpha, beta, C}, a, b);
  cudaDeviceSynchronize();
  for (half *copy : scratch) cudaFree(copy);
}
