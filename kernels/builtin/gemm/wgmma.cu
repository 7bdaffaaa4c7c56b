// On Hopper, threads no longer move A and B at all. One thread, the producer,
// has the TMA copy tiles into a ring of stages. Warpgroups of consumers have the
// Tensor Cores multiply them where they lie. Neither waits for the work it
// starts, and each block stays for one tile of C after another.
//
// kernels/hopper.go chooses the tile, makes the tensor maps and launches this.
#include "include/persistent.h"

constexpr int BK = STRIP;
constexpr int RING_BYTES = 192 * 1024;
extern __shared__ __align__(1024) char ring[];  // a swizzle repeats every 1024 bytes

template <int BM, int BN>
__device__ void multiply(Product p, const TensorMap &A, const TensorMap &B) {
  struct Stage {
    half A[BM][BK];
    half B[BN / STRIP][BK][STRIP];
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
      float sum[BN / 2];
      for (int step = 0; step < task.steps; step++, turn++) {
        int s = turn % STAGES;
        full[s].wait(turn / STAGES);  // this lap's tiles have landed
        beginBatch();
#pragma unroll
        for (int k = 0; k < BK; k += 16)
          wgmma<half>(sum, describe(&stages[s].A[group * 64][k]),
                      describe(stages[s].B[0][k], sizeof stages[s].B[0]), step + k > 0);
        commitBatch();
        // This batch keeps the Tensor Cores busy while the last one's stage goes back.
        awaitBatches<1>(sum);
        if (leader && step > 0) empty[(turn - 1) % STAGES].arrive();
      }
      awaitBatches<0>(sum);
      if (leader) empty[(turn - 1) % STAGES].arrive();
      writeSums(p, task, sum, Cs[threadIdx.x / 32]);
    }
  }
}

// Large tiles load the least for their work. Small ones keep more SMs busy.
KERNEL(128, 256)
KERNEL(128, 192)
KERNEL(128, 128)
KERNEL(64, 128)
KERNEL(64, 64)

// repack copies the matrices whose rows the TMA cannot read, padding them to a stride.
extern "C" __global__ void repack(int M, int N, int K, const half *A, unsigned strideA, uint4 *toA,
                                  const half *B, unsigned strideB, uint4 *toB) {
  Place<half> at({{A, M, K}, strideA, toA}, {{B, K, N}, strideB, toB});
  if (!at.exists()) return;
  Stack<half, 1, 1> x;
  x.load(at.from, at.row(), at.col());
  at.to[at.index] = x.bits[0];
}
