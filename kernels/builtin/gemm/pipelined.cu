// Loads overlap arithmetic, on two levels. While a block multiplies one pair of
// tiles, cp.async fills another; while a thread multiplies one k, it reads the next.
// No tile suits every problem, so the shapes are a template's arguments.
#include "include/gemm.h"
#include "include/splitk.h"

__device__ inline unsigned sharedAddress(float &x) { return __cvta_generic_to_shared(&x); }

// cp.async copies from global to shared memory, past the registers, and returns
// at once. Told to read 0 bytes, it writes zeros.
__device__ inline void copyFloat(float &to, const float *from, bool exists) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::
               "r"(sharedAddress(to)), "l"(from), "r"(exists ? 4 : 0));
}

__device__ inline void copyVec(float &to, const float *from, bool exists) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::
               "r"(sharedAddress(to)), "l"(from), "r"(exists ? 16 : 0));
}

__device__ inline void awaitCopies() {
  asm volatile("cp.async.wait_all;" ::: "memory");  // this thread's have landed
  __syncthreads();  // and so have the others', who are done with the old stage
}

// As is transposed, so that a thread's rows are neighbours. The padding
// spreads the transposing stores over more banks.
template <int BM, int BN, int BK>
struct alignas(16) Stage {
  float As[BK][BM + 4];
  float Bs[BK][BN];
};

// fetch starts to fill a stage. Whole tiles need no guards.
template <int THREADS, int BM, int BN, int BK>
__device__ void fetch(Stage<BM, BN, BK> &to, Matrix<const float> A, Matrix<const float> B,
                      int row0, int col0, int k0, bool whole) {
  constexpr int ACROSS = THREADS > 8 * BK ? THREADS / BK : 8;  // threads to a row of B
  static_assert(BM % (THREADS / 8) == 0 && BN % (4 * ACROSS) == 0 && BK % 16 == 0,
                "every thread copies an equal share of the tiles");

  // A copy cannot transpose a Vec, so A goes a float at a time, 8 lanes to a sector.
  int y = threadIdx.x / 8, x = threadIdx.x % 8;
  const float *a = &A.at(row0 + y, k0 + x);
  for (int i = 0; i < BM; i += THREADS / 8)
    for (int k = 0; k < BK; k += 8)
      copyFloat(to.As[x + k][y + i], a + i * A.cols + k,
                whole || A.has(row0 + y + i, k0 + x + k));

  if (whole || B.cols % 4 == 0) {
    y = threadIdx.x / ACROSS, x = threadIdx.x % ACROSS * 4;
    const float *b = &B.at(k0 + y, col0 + x);
    for (int k = 0; k < BK; k += THREADS / ACROSS)
      for (int j = 0; j < BN; j += 4 * ACROSS)
        copyVec(to.Bs[y + k][x + j], b + k * B.cols + j,
                whole || B.has(k0 + y + k, col0 + x + j));
    return;
  }
  // Neither B's rows nor C's are aligned for Vecs. So that C still coalesces, the
  // columns are shuffled: a Vec of Bs gets four that lie 8 apart.
  y = threadIdx.x / 32, x = threadIdx.x % 32;
  const float *b = &B.at(k0 + y, col0 + x);
  for (int k = 0; k < BK; k += THREADS / 32)
    for (int j = 0; j < BN; j += 32)
      copyFloat(to.Bs[y + k][x % 8 * 4 + x / 8 + j], b + k * B.cols + j,
                B.has(k0 + y + k, col0 + x + j));
}

// writeRows sets four rows of C to alpha·sum + beta·C, and waits only once for their
// old values. Eight lanes lay WIDTH floats each side by side, again and again.
template <int WIDTH, int TN>
__device__ void writeRows(Matrix<float> C, int row, int col0, float alpha,
                          float (*sum)[TN], float beta) {
  struct alignas(4 * WIDTH) Floats { float at[WIDTH]; } old[4][TN / WIDTH] = {};
  auto each = [&](auto visit) {
#pragma unroll
    for (int j = 0; j < TN / WIDTH; j++)
#pragma unroll
      for (int i = 0; i < 4; i++) {
        int col = col0 + (8 * j + threadIdx.x % 8) * WIDTH;
        if (C.has(row + i, col))
          visit((Floats &)C.at(row + i, col), old[i][j], &sum[i][j * WIDTH]);
      }
  };
  // When beta is 0, C may hold anything, even NaN, and must not be read.
  if (beta != 0) each([&](Floats &c, Floats &x, float *) { x = c; });
  each([&](Floats &c, Floats &x, float *s) {
    for (int e = 0; e < WIDTH; e++) x.at[e] = fmaf(alpha, s[e], beta * x.at[e]);
    c = x;
  });
}

template <int BM = 64, int BN = 128, int BK = 16,  // the block's tile
          int WM = 32, int WN = 64,                // a warp's
          int TM = 8, int TN = 8>                  // a thread's, in 4×4 pieces
__device__ void multiply(int M, int N, int K, float alpha, const float *A,
                         const float *B, float beta, float *C) {
  constexpr int THREADS = BM / WM * (BN / WN) * 32;
  // The lanes lay one piece each side by side, then do so again further on.
  constexpr int LANES_M = WM / TM, LANES_N = WN / TN;
  static_assert(LANES_M == 4 && LANES_N == 8, "a warp's lanes cover its tile");

  __shared__ Stage<BM, BN, BK> stages[2];

  int row0 = blockIdx.y * BM, col0 = blockIdx.x * BN;
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  int r = warp / (BN / WN) * WM + lane / LANES_N * 4;
  int c = warp % (BN / WN) * WN + lane % LANES_N * 4;

  // The blocks along the grid's z share K out, in whole tiles.
  int depth = (K + gridDim.z * BK - 1) / (gridDim.z * BK) * BK;
  int k0 = blockIdx.z * depth, end = min(k0 + depth, K);

  // Even and odd k have registers of their own.
  alignas(16) float sum[TM][TN] = {}, a[2][TM], b[2][TN];
  auto read = [&](Stage<BM, BN, BK> &from, int k) {
    for (int j = 0; j < TN; j += 4) vec(b[k % 2][j]) = vec(from.Bs[k][c + j * LANES_N]);
    for (int i = 0; i < TM; i += 4) vec(a[k % 2][i]) = vec(from.As[k][r + i * LANES_M]);
  };

  // step multiplies the tiles in one stage, and fetches the next into the other.
  int now = 0;
  auto step = [&](bool nextIsWhole) {
    k0 += BK;
#pragma unroll
    for (int k = 0; k < BK; k++) {
      // Any k would do. This one timed a little faster than the first.
      if (k == 6 && (nextIsWhole || k0 < end))
        fetch<THREADS>(stages[now ^ 1], {A, M, K}, {B, K, N}, row0, col0, k0, nextIsWhole);
      if (k == BK - 1) {  // the next k lies in the other stage
        awaitCopies();
        now ^= 1;
      }
      read(stages[now], (k + 1) % BK);
      // Going back and forth, each multiply-add shares an operand with the last
      // one, which spares a read of the register file.
      for (int i = 0; i < TM; i++)
        for (int n = 0; n < TN; n++) {
          int j = i % 2 ? TN - 1 - n : n;
          sum[i][j] += a[k % 2][i] * b[k % 2][j];
        }
    }
  };

  // The first tiles have no arithmetic to hide behind.
  fetch<THREADS>(stages[0], {A, M, K}, {B, K, N}, row0, col0, k0, false);
  awaitCopies();
  read(stages[0], 0);

  bool inside = row0 + BM <= M && col0 + BN <= N && N % 4 == 0;
  while (inside && k0 + 2 * BK <= end) step(true);
  while (k0 < end) step(false);

  if (gridDim.z > 1) alpha = 1, beta = 0, C += blockIdx.z * M * N;  // a part, for reduce
  col0 += warp % (BN / WN) * WN;
  if (N % 4 == 0)
    for (int i = 0; i < TM; i += 4)
      writeRows<4>({C, M, N}, row0 + r + i * LANES_M, col0, alpha, &sum[i], beta);
  else
    for (int i = 0; i < TM; i += 4)
      writeRows<1>({C, M, N}, row0 + r + i * LANES_M, col0, alpha, &sum[i], beta);
}

// A kernel for each shape. The host picks one, and "warpstep tune" tries more.
#define TILE(BM, BN, BK, WM, WN)                                                 \
  extern "C" __global__ void                                                     \
  __launch_bounds__(BM / WM * BN / WN * 32, 16 / (BM / WM * BN / WN))            \
  gemm_##BM##x##BN##x##BK(int M, int N, int K, float alpha, const float *A,      \
                          const float *B, float beta, float *C) {                \
    multiply<BM, BN, BK, WM, WN, WM / 4, WN / 8>(M, N, K, alpha, A, B, beta, C); \
  }

// launch: grid(ceil(N, 128), ceil(M, 64)) block(128) shared(0)
TILE(64, 128, 16, 32, 64)
// launch: grid(ceil(N, 256), ceil(M, 64)) block(256) shared(0)
TILE(64, 256, 16, 32, 64)
// launch: grid(ceil(N, 128), ceil(M, 128)) block(256) shared(0)
TILE(128, 128, 16, 32, 64)
// launch: grid(ceil(N, 128), ceil(M, 32)) block(64) shared(0)
TILE(32, 128, 16, 32, 64)
// launch: grid(ceil(N, 64), ceil(M, 64)) block(128) shared(0)
TILE(64, 64, 16, 32, 32)
// launch: grid(ceil(N, 32), ceil(M, 128)) block(128) shared(0)
TILE(128, 32, 32, 32, 32)
// launch: grid(ceil(N, 128), ceil(M, 16)) block(128) shared(0)
TILE(16, 128, 32, 16, 32)
// launch: grid(ceil(N, 64), ceil(M, 32)) block(128) shared(0)
TILE(32, 64, 32, 16, 32)
// launch: grid(ceil(N, 32), ceil(M, 32)) block(64) shared(0)
TILE(32, 32, 32, 16, 32)
