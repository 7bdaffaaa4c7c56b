// Tensor Cores take the place of the thread's tile: a whole warp multiplies
// 16×16 fragments in one step. A and B are FP16, and the sums stay FP32.
//
// launch: grid(ceil(N, 128), ceil(M, 128)) block(128) shared(0)
#include <mma.h>
#include "include/gemm.h"
using namespace nvcuda::wmma;

constexpr int BM = 128, BN = 128, BK = 64;  // the block's tile
constexpr int WM = 64, WN = 64;             // a warp's
constexpr int F = 16;                       // a fragment's
constexpr int THREADS = BM / WM * (BN / WN) * 32;

extern "C" __global__ void __launch_bounds__(THREADS, 2)
gemm(int M, int N, int K, float alpha, const half *A, const half *B,
     float beta, float *C) {
  // A fragment is read 8 rows at a time. One Vec of padding starts each of
  // those rows in different banks.
  __shared__ __align__(32) half As[BM][BK + 8];
  __shared__ __align__(32) half Bs[BK][BN + 8];
  __shared__ __align__(32) float Cs[THREADS / 32][2 * F][F];

  int row0 = blockIdx.y * BM, col0 = blockIdx.x * BN;
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  int r = warp / (BN / WN) * WM;
  int c = warp % (BN / WN) * WN;

  Share<half, BM, BK, THREADS> fromA;
  Share<half, BK, BN, THREADS> fromB;
  fragment<accumulator, F, F, F, float> sum[WM / F][WN / F];
  for (int i = 0; i < WM / F; i++)
    for (int j = 0; j < WN / F; j++) fill_fragment(sum[i][j], 0);

  for (int k0 = 0; k0 < K; k0 += BK) {
    fromA.load({A, M, K}, row0, k0);
    fromB.load({B, K, N}, k0, col0);
    for (int i = 0; i < fromA.COUNT; i++)
      vec(As[fromA.row(i)][fromA.col()]) = fromA[i];
    for (int i = 0; i < fromB.COUNT; i++)
      vec(Bs[fromB.row(i)][fromB.col()]) = fromB[i];
    __syncthreads();  // nobody reads the tiles until they are whole

#pragma unroll
    for (int k = 0; k < BK; k += F) {
      fragment<matrix_a, F, F, F, half, row_major> a[WM / F];
      fragment<matrix_b, F, F, F, half, row_major> b[WN / F];
      for (int i = 0; i < WM / F; i++)
        load_matrix_sync(a[i], &As[r + i * F][k], BK + 8);
      for (int j = 0; j < WN / F; j++)
        load_matrix_sync(b[j], &Bs[k][c + j * F], BN + 8);
      for (int i = 0; i < WM / F; i++)
        for (int j = 0; j < WN / F; j++)
          mma_sync(sum[i][j], a[i], b[j], sum[i][j]);
    }
    __syncthreads();  // nobody refills them while others still read
  }

  // A fragment is stored whole or not at all, and C may end inside one. So they
  // pass through shared memory, two at a time, where lanes can pick elements.
#pragma unroll
  for (int i = 0; i < WM / F; i += 2)
#pragma unroll
    for (int j = 0; j < WN / F; j++) {
      store_matrix_sync(Cs[warp][0], sum[i][j], F, mem_row_major);
      store_matrix_sync(Cs[warp][F], sum[i + 1][j], F, mem_row_major);
      __syncwarp();  // lanes read what other lanes stored
      int y = lane / 4, x = lane % 4 * 4;  // the warp covers 8 rows at a time
      int row = row0 + r + i * F + y, col = col0 + c + j * F + x;
      update<4, 8>({C, M, N}, row, col, alpha, &Cs[warp][y][x], F, beta);
      __syncwarp();  // and finish before the next fragments land there
    }
}
