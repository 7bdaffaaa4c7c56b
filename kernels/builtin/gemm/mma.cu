// The instructions beneath wmma's fragments: ldmatrix and mma.sync. Knowing which
// lane reads which row, we can swizzle the tiles instead of padding them, and
// cp.async keeps two stages on their way while the block multiplies a third.
#include <cuda_fp16.h>
#include "include/gemm.h"
#include "include/splitk.h"

constexpr int STAGES = 3;
constexpr int F = 16;  // a fragment's side

// ldmatrix reads the same Vec of 8 rows at once, and those would share their
// banks. So each row shuffles its Vecs, by XOR with its own number modulo 8.
template <int COLS>
__device__ Vec<half> &swizzled(half (*tile)[COLS], unsigned row, unsigned col) {
  static_assert(COLS % 64 == 0, "a row spans all the banks");
  return vec(tile[row][col ^ (row % 8 * 8)]);
}

__device__ inline unsigned sharedAddress(Vec<half> &v) { return __cvta_generic_to_shared(&v); }

// Fragment is a lane's part of 16×16 halves: two neighbours from each 8×8 quarter.
struct Fragment {
  unsigned pair[4];

  // Each lane points at one row of one quarter, and the warp deals them out.
  __device__ void load(Vec<half> &row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(pair[0]), "=r"(pair[1]), "=r"(pair[2]), "=r"(pair[3])
                 : "r"(sharedAddress(row)));
  }
  // A pair of B must be neighbours along K, which is down a column.
  __device__ void loadTransposed(Vec<half> &row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(pair[0]), "=r"(pair[1]), "=r"(pair[2]), "=r"(pair[3])
                 : "r"(sharedAddress(row)));
  }
};

// mma adds the product of a and the left or right half of b to 16×8 sums.
__device__ inline void mma(float2 (&sum)[2], Fragment a, Fragment b, int side) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(sum[0].x), "+f"(sum[0].y), "+f"(sum[1].x), "+f"(sum[1].y)
               : "r"(a.pair[0]), "r"(a.pair[1]), "r"(a.pair[2]), "r"(a.pair[3]),
                 "r"(b.pair[2 * side]), "r"(b.pair[2 * side + 1]));
}

// fetch starts to fill a tile. A whole one needs no guards.
template <int THREADS, int ROWS, int COLS>
__device__ void fetch(half (&tile)[ROWS][COLS], Matrix<const half> from,
                      int row0, int col0, bool whole) {
  using Mine = Share<half, ROWS, COLS, THREADS>;
  static_assert(Mine::STEP % 8 == 0, "a thread's rows are all swizzled alike");
  int y = Mine::row(0), x = Mine::col();
  if (whole || from.cols % 8 == 0) {
    const half *first = &from.at(row0 + y, col0 + x);
    for (int i = 0; i < ROWS; i += Mine::STEP)
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::
                   "r"(sharedAddress(swizzled(tile + i, y, x))), "l"(first + i * from.cols),
                   "r"(whole || from.has(row0 + y + i, col0 + x) ? 16 : 0));
    return;
  }
  // cp.async needs aligned rows, so others pass through registers.
  Mine mine;
  mine.load(from, row0, col0);
  for (int i = 0; i < Mine::COUNT; i++) swizzled(tile + i * Mine::STEP, y, x) = mine[i];
}

// awaitStage waits for the oldest group of copies, and lets the others fly.
__device__ inline void awaitStage() {
  asm volatile("cp.async.wait_group %0;" :: "n"(STAGES - 2) : "memory");
  __syncthreads();  // the others' have landed too, and they are done with the old stage
}

template <int BM = 128, int BN = 128, int BK = 64,  // the block's tile
          int WM = 64, int WN = 64>                 // a warp's
__device__ void multiply(int M, int N, int K, float alpha, const half *A,
                         const half *B, float beta, float *C) {
  constexpr int THREADS = BM / WM * (BN / WN) * 32;
  struct Stage {
    half As[BM][BK], Bs[BK][BN];
  };
  extern __shared__ __align__(128) half tiles[];
  Stage *stages = (Stage *)tiles;

  int row0 = blockIdx.y * BM, col0 = blockIdx.x * BN;
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  int r = warp / (BN / WN) * WM;
  int c = warp % (BN / WN) * WN;

  // The blocks along the grid's z share K out, in whole tiles.
  int depth = (K + gridDim.z * BK - 1) / (gridDim.z * BK) * BK;
  int k0 = blockIdx.z * depth, end = min(k0 + depth, K);

  // A stage's copies make one group. Past the end it is empty, but still counts.
  auto fill = [&](Stage &to, int k, bool whole) {
    if (whole || k < end) {
      fetch<THREADS>(to.As, {A, M, K}, row0, k, whole);
      fetch<THREADS>(to.Bs, {B, K, N}, k, col0, whole);
    }
    asm volatile("cp.async.commit_group;");
  };

  // Even and odd fragments along K have registers of their own.
  float2 sum[WM / F][WN / 8][2] = {};
  Fragment a[2][WM / F], b[2][WN / F];
  auto read = [&](Stage &from, int k) {
    int y = lane % 16, x = lane / 16 * 8;
    for (int i = 0; i < WM / F; i++)
      a[k / F % 2][i].load(swizzled(from.As + r + i * F, y, k + x));
    for (int j = 0; j < WN / F; j++)
      b[k / F % 2][j].loadTransposed(swizzled(from.Bs + k, y, c + j * F + x));
  };

  // step multiplies the tiles in one stage, and refills the one before it.
  int now = 0, old = STAGES - 1;
  auto step = [&](bool whole) {
    fill(stages[old], k0 + (STAGES - 1) * BK, whole);
#pragma unroll
    for (int k = 0; k < BK; k += F) {
      if (k == BK - F) {  // the next fragments lie in the next stage
        awaitStage();
        old = now, now = now == STAGES - 1 ? 0 : now + 1;
      }
      read(stages[now], (k + F) % BK);
      for (int i = 0; i < WM / F; i++)
        for (int j = 0; j < WN / 8; j++)
          mma(sum[i][j], a[k / F % 2][i], b[k / F % 2][j / 2], j % 2);
    }
    k0 += BK;
  };

#pragma unroll 1
  for (int s = 0; s < STAGES - 1; s++) fill(stages[s], k0 + s * BK, false);
  awaitStage();
  read(stages[0], 0);

  bool inside = row0 + BM <= M && col0 + BN <= N && N % 8 == 0 && K % 8 == 0;
  while (inside && k0 + STAGES * BK <= end) step(true);
  while (k0 < end) step(false);

  // A lane's sums are scattered pairs. They are gathered where the stages were,
  // so that C is written in whole rows.
  auto Cs = (float (*)[BN + 8])tiles;
  static_assert(BM * sizeof *Cs <= STAGES * sizeof(Stage), "the sums fit in the stages");
  __syncthreads();  // nobody still reads a stage
#pragma unroll
  for (int i = 0; i < WM / 8; i++)
#pragma unroll
    for (int j = 0; j < WN / 8; j++)
      (float2 &)Cs[r + i * 8 + lane / 4][c + j * 8 + lane % 4 * 2] = sum[i / 2][j][i % 2];
  __syncthreads();  // threads read what other warps stored

  if (gridDim.z > 1) alpha = 1, beta = 0, C += blockIdx.z * M * N;  // a part, for reduce
  using Mine = Share<float, BM, BN, THREADS>;
  constexpr int BATCH = Mine::COUNT < 16 ? Mine::COUNT : 16;  // loads of C in flight
#pragma unroll 1
  for (int i = 0; i < Mine::COUNT; i += BATCH) {
    int y = Mine::row(i), x = Mine::col();
    update<BATCH, Mine::STEP>({C, M, N}, row0 + y, col0 + x, alpha, &Cs[y][x], BN + 8, beta);
  }
}

// A kernel for each shape. The host picks one, and "warpstep tune" tries more.
#define TILE(BM, BN, BK, WM, WN)                                                \
  extern "C" __global__ void                                                    \
  __launch_bounds__(BM / WM * BN / WN * 32, 8 / (BM / WM * BN / WN))            \
  gemm_##BM##x##BN##x##BK(int M, int N, int K, float alpha, const half *A,      \
                          const half *B, float beta, float *C) {                \
    multiply<BM, BN, BK, WM, WN>(M, N, K, alpha, A, B, beta, C);                \
  }

// launch: grid(ceil(N, 128), ceil(M, 128)) block(128) shared(98304)
TILE(128, 128, 64, 64, 64)
// launch: grid(ceil(N, 64), ceil(M, 128)) block(128) shared(73728)
TILE(128, 64, 64, 64, 32)
// launch: grid(ceil(N, 64), ceil(M, 64)) block(128) shared(49152)
TILE(64, 64, 64, 32, 32)
