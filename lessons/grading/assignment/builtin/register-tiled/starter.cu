constexpr int BM = 64, BN = 64, BK = 16;  // the block's tile
constexpr int TM = 4, TN = 4;             // a thread's
constexpr int THREADS = BM / TM * (BN / TN);

// launch: grid(ceil(N, BN), ceil(M, BM)) block(THREADS) shared(0)
__global__ void gemm(int M, int N, int K, float alpha,
                     const float *A, const float *B,
                     float beta, float *C) {
  __shared__ float As[BM][BK];
  __shared__ float Bs[BK][BN];

  int row0 = blockIdx.y * BM, col0 = blockIdx.x * BN;
  int r = threadIdx.x / (BN / TN) * TM, c = threadIdx.x % (BN / TN) * TN;

  float sum[TM][TN] = {};
  for (int k0 = 0; k0 < K; k0 += BK) {
    // TODO: fill both tiles, with zeros past the edges.
    __syncthreads();
    // TODO: for each k, add an outer product to sum.
    __syncthreads();
  }
  // TODO: store the thread's elements that lie inside C.
}
