// Give each warp a compact tile. This kernel's threads each own 8 neighbouring
// columns, so their reads of Bs conflict. Give each warp a compact tile of C,
// and lay its lanes out so that they read neighbouring Vecs. Keep the loads of
// 16 bytes.
//
// To grade it: warpstep grade warp-tiled warp-tiled.cu

// Every access moves a Vec: 16 bytes a lane, where it was 4. The same bytes then
// take a quarter of the requests.
//
// launch: grid(ceil(N, 128), ceil(M, 128)) block(256) shared(0)
#include "include/gemm.h"

constexpr int BM = 128, BN = 128, BK = 16;  // the block's tile
constexpr int TM = 8, TN = 8;               // a thread's
constexpr int THREADS = BM / TM * (BN / TN);
static_assert(TM % 4 == 0 && TN % 4 == 0, "a thread's tile is whole Vecs");

extern "C" __global__ void __launch_bounds__(THREADS, 2)
gemm(int M, int N, int K, float alpha, const float *A, const float *B,
     float beta, float *C) {
  // As is transposed, so that a thread's rows are neighbours. The padding
  // spreads the transposing stores over more banks.
  __shared__ __align__(16) float As[BK][BM + 4];
  __shared__ __align__(16) float Bs[BK][BN];

  int row0 = blockIdx.y * BM, col0 = blockIdx.x * BN;
  int r = threadIdx.x / (BN / TN) * TM;
  int c = threadIdx.x % (BN / TN) * TN;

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
      for (int i = 0; i < TM; i += 4) vec(a[i]) = vec(As[k][r + i]);
      for (int j = 0; j < TN; j += 4) vec(b[j]) = vec(Bs[k][c + j]);
      for (int i = 0; i < TM; i++)
        for (int j = 0; j < TN; j++)
          sum[i][j] += a[i] * b[j];
    }
    __syncthreads();  // nobody refills them while others still read
  }

#pragma unroll
  for (int i = 0; i < TM; i += 4)
#pragma unroll
    for (int j = 0; j < TN; j += 4) {
      int row = row0 + r + i, col = col0 + c + j;
      update<4, 1>({C, M, N}, row, col, alpha, &sum[i][j], TN, beta);
    }
}
