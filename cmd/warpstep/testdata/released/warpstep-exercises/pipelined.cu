// Overlap loads with arithmetic. Fetch the next tiles with cp.async while the
// block multiplies the current ones. No load of A or B should pass through a
// thread's registers.
//
// To grade it: warpstep grade pipelined pipelined.cu

// Three nested tiles of C: the block's, the warp's and the thread's. A warp
// owns a compact patch, so its lanes want few and neighbouring Vecs from shared
// memory, and no two of them meet in a bank.
//
// launch: grid(ceil(N, 128), ceil(M, 128)) block(256) shared(0)
#include "include/gemm.h"

constexpr int BM = 128, BN = 128, BK = 16;  // the block's tile
constexpr int WM = 32, WN = 64;             // a warp's
constexpr int TM = 8, TN = 8;               // a thread's, in 4×4 pieces
constexpr int THREADS = BM / WM * (BN / WN) * 32;

// The lanes lay one piece each side by side, then do so again further on.
constexpr int LANES_M = WM / TM, LANES_N = WN / TN;
static_assert(LANES_M * LANES_N == 32, "a warp's lanes cover its tile");

extern "C" __global__ void __launch_bounds__(THREADS, 2)
gemm(int M, int N, int K, float alpha, const float *A, const float *B,
     float beta, float *C) {
  // As is transposed, so that a thread's rows are neighbours. The padding
  // spreads the transposing stores over more banks.
  __shared__ __align__(16) float As[BK][BM + 4];
  __shared__ __align__(16) float Bs[BK][BN];

  int row0 = blockIdx.y * BM, col0 = blockIdx.x * BN;
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  int r = warp / (BN / WN) * WM + lane / LANES_N * 4;
  int c = warp % (BN / WN) * WN + lane % LANES_N * 4;

  Share<float, BM, BK, THREADS> fromA;
  Share<float, BK, BN, THREADS> fromB;
  alignas(16) float sum[TM][TN] = {};
  for (int k0 = 0; k0 < K; k0 += BK) {
    fromA.load({A, M, K}, row0, k0);
    fromB.load({B, K, N}, k0, col0);
    for (int i = 0; i < fromA.COUNT; i++)
      for (int e = 0; e < 4; e++)
        As[fromA.col() + e][fromA.row(i)] = fromA[i].at[e];
    for (int i = 0; i < fromB.COUNT; i++)
      vec(Bs[fromB.row(i)][fromB.col()]) = fromB[i];
    __syncthreads();  // nobody reads the tiles until they are whole

#pragma unroll
    for (int k = 0; k < BK; k++) {
      alignas(16) float a[TM], b[TN];
      for (int i = 0; i < TM; i += 4) vec(a[i]) = vec(As[k][r + i * LANES_M]);
      for (int j = 0; j < TN; j += 4) vec(b[j]) = vec(Bs[k][c + j * LANES_N]);
      // Going back and forth, each multiply-add shares an operand with the last
      // one, which spares a read of the register file.
      for (int i = 0; i < TM; i++)
        for (int n = 0; n < TN; n++) {
          int j = i % 2 ? TN - 1 - n : n;
          sum[i][j] += a[i] * b[j];
        }
    }
    __syncthreads();  // nobody refills them while others still read
  }

#pragma unroll
  for (int i = 0; i < TM; i += 4)
#pragma unroll
    for (int j = 0; j < TN; j += 4) {
      int row = row0 + r + i * LANES_M, col = col0 + c + j * LANES_N;
      update<4, 1>({C, M, N}, row, col, alpha, &sum[i][j], TN, beta);
    }
}
