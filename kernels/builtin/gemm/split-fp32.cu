// FP32 accuracy from Tensor Cores. A bfloat16 has a float's range and 8 of its
// 24 bits, so a float is the sum of three: x = x0 + x1 + x2, each 256 times
// smaller than the last. Of the nine products of pieces, six are large enough
// to matter, and Tensor Cores do six sooner than CUDA cores do one.
//
// kernels/hopper.go chooses the tile, makes the tensor maps and launches this.
#include "include/persistent.h"

typedef nv_bfloat16 Piece;
constexpr int PIECES = 3;
constexpr int BK = STRIP;
constexpr int RING_BYTES = 192 * 1024;
extern __shared__ __align__(1024) char ring[];  // a swizzle repeats every 1024 bytes

template <int BM, int BN>
__device__ void multiply(Product p, const TensorMap &A, const TensorMap &B) {
  struct Stage {
    Piece A[PIECES][BM][BK];
    Piece B[BN / STRIP][PIECES][BK][STRIP];
  };
  constexpr int STAGES = RING_BYTES / sizeof(Stage);
  constexpr int CONSUMERS = BM / 64;  // each takes 64 rows
  Stage *stages = (Stage *)ring;
  __shared__ Mbarrier full[STAGES], empty[STAGES];
  __shared__ __align__(16) Patch Cs[CONSUMERS * 4];

  if (threadIdx.x < STAGES) {
    full[threadIdx.x].init(1);               // the producer, and its bytes
    empty[threadIdx.x].init(CONSUMERS * 4);  // each consumer warp
  }
  __syncthreads();  // from here on, only mbarriers join the warps

  Tasks<BM, BN, BK> tasks(p);
  unsigned turn = 0;  // steps taken round the ring
  // The shuffle shows the compiler that all lanes agree.
  int group = __shfl_sync(~0u, threadIdx.x / WARPGROUP, 0);

  if (group == CONSUMERS) {
    if (CONSUMERS > 1) shrinkRegisters<40>();
    if (threadIdx.x % WARPGROUP != 0) return;
    // The producer runs ahead, into the next tile while this one is written out.
    for (unsigned i = blockIdx.x; i < tasks.count; i += gridDim.x) {
      Task task = tasks[i];
      for (int step = 0; step < task.steps; step++, turn++) {
        int s = turn % STAGES, k0 = task.nthStep(step) * BK;
        empty[s].wait(turn / STAGES - 1);  // the last lap's tiles have been used
        full[s].arriveAndExpect(sizeof(Stage));
        A.copy(stages[s].A, task.row, k0, full[s]);
        for (int j = 0; j < BN / STRIP; j++)
          B.copy(stages[s].B[j], k0, task.col + j * STRIP, full[s]);
      }
    }
  } else {
    if (CONSUMERS > 1) growRegisters<232>();
    bool leader = threadIdx.x % 32 == 0;
    for (unsigned i = blockIdx.x; i < tasks.count; i += gridDim.x) {
      Task task = tasks[i];
      float sum[BN / 2] = {}, part[BN / 2];
      for (int step = 0; step < task.steps; step++, turn++) {
        int s = turn % STAGES;
        full[s].wait(turn / STAGES);  // this lap's tiles have landed
        auto product = [&](int a, int b, bool first = false) {
#pragma unroll
          for (int k = 0; k < BK; k += 16)
            wgmma<Piece>(part, describe(&stages[s].A[a][group * 64][k]),
                         describe(stages[s].B[0][b][k], sizeof stages[s].B[0]), !first || k > 0);
        };
        beginBatch();
        // The smallest go first, before there is a large sum to swamp them.
        product(0, 2, true), product(1, 1), product(2, 0);
        product(0, 1), product(1, 0);
        product(0, 0);
        commitBatch();
        awaitBatches<0>(part);  // meanwhile the other consumer has the Tensor Cores
        if (leader) empty[s].arrive();
        // A Tensor Core cuts its sums off where it should round them, so its errors
        // pile up on one side. The long sum is therefore made outside it.
        for (int e = 0; e < BN / 2; e++) sum[e] += part[e];
      }
      writeSums(p, task, sum, Cs[threadIdx.x / 32]);
    }
  }
}

// With two sets of sums in the registers, a tile can be only half as wide.
KERNEL(128, 128)
KERNEL(64, 64)

// takePiece removes from x the nearest Piece, which leaves an exact remainder.
__device__ Piece takePiece(float &x, bool last) {
  // Infinity times a piece that is 0 would give NaN, so it waits for the last
  // piece, which meets only the other factor's first.
  if (fabsf(x) == INFINITY) return last ? x : copysignf(1, x);
  constexpr float LARGEST = 0x1.fep127f;  // a larger float might round to infinity
  Piece piece = fabsf(x) > LARGEST ? copysignf(LARGEST, x) : x;
  x -= (float)piece;
  return piece;
}

// repack splits each matrix into a stack of three, padding their rows to a stride.
extern "C" __global__ void repack(int M, int N, int K, const float *A, unsigned strideA, uint4 *toA,
                                  const float *B, unsigned strideB, uint4 *toB) {
  Place<float> at({{A, M, K}, strideA, toA}, {{B, K, N}, strideB, toB});
  if (!at.exists()) return;
  Stack<float, 1, 1> x[2];
  for (int i = 0; i < 2; i++) x[i].load(at.from, at.row(), at.col() + 4 * i);
  for (int piece = 0; piece < PIECES; piece++, at.to += at.threads()) {
    Vec<Piece> v;
    for (int e = 0; e < 8; e++) v.at[e] = takePiece(x[e / 4][0].at[e % 4], piece == PIECES - 1);
    at.to[at.index] = (uint4 &)v;
  }
}
