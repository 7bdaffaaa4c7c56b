// Each thread keeps a TM×TN tile of C in registers. For each k it reads TM + TN
// numbers from shared memory, and gets TM · TN multiply-adds out of them.
//
// launch: grid(ceil(N, 128), ceil(M, 128)) block(256) shared(0)

constexpr int BM = 128, BN = 128, BK = 16;  // the block's tile
constexpr int TM = 8, TN = 8;               // a thread's
constexpr int THREADS = BM / TM * (BN / TN);
static_assert(BM * BK % THREADS == 0 && BK * BN % THREADS == 0,
              "every thread fills an equal share of the tiles");

extern "C" __global__ void __launch_bounds__(THREADS, 2)
gemm(int M, int N, int K, float alpha, const float *A, const float *B,
     float beta, float *C) {
  __shared__ float As[BM][BK];
  __shared__ float Bs[BK][BN];

  int row0 = blockIdx.y * BM, col0 = blockIdx.x * BN;
  int r = threadIdx.x / (BN / TN) * TM;
  int c = threadIdx.x % (BN / TN) * TN;

  // An array stays in registers only if unrolling makes every index a constant.
  float sum[TM][TN] = {};
  for (int k0 = 0; k0 < K; k0 += BK) {
    // Past an edge the tiles hold zeros, which add nothing to the sum.
    for (int i = 0; i < BM; i += THREADS / BK) {
      int y = i + threadIdx.x / BK, x = threadIdx.x % BK;
      As[y][x] = row0 + y < M && k0 + x < K ? A[(row0 + y) * K + k0 + x] : 0;
    }
    for (int i = 0; i < BK; i += THREADS / BN) {
      int y = i + threadIdx.x / BN, x = threadIdx.x % BN;
      Bs[y][x] = k0 + y < K && col0 + x < N ? B[(k0 + y) * N + col0 + x] : 0;
    }
    __syncthreads();  // nobody reads the tiles until they are whole

#pragma unroll
    for (int k = 0; k < BK; k++) {
      float a[TM], b[TN];
      for (int i = 0; i < TM; i++) a[i] = As[r + i][k];
      for (int j = 0; j < TN; j++) b[j] = Bs[k][c + j];
      for (int i = 0; i < TM; i++)
        for (int j = 0; j < TN; j++)
          sum[i][j] += a[i] * b[j];
    }
    __syncthreads();  // nobody refills them while others still read
  }

#pragma unroll
  for (int i = 0; i < TM; i++)
#pragma unroll
    for (int j = 0; j < TN; j++) {
      int row = row0 + r + i, col = col0 + c + j;
      if (row >= M || col >= N) continue;
      // When beta is 0, C may hold anything, even NaN, and must not be read.
      float old = beta == 0 ? 0 : beta * C[row * N + col];
      C[row * N + col] = fmaf(alpha, sum[i][j], old);
    }
}
