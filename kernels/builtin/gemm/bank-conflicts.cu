// The tiled kernel as many courses give it: in FP64, with x for the row. It is
// right, but a warp now reads down a column of As, which lies in the same banks.
//
// launch: grid(ceil(M, 32), ceil(N, 32)) block(32, 32) shared(0)

constexpr int TILE = 32;

extern "C" __global__ void gemm(int M, int N, int K, double alpha,
                                const double *A, const double *B,
                                double beta, double *C) {
  __shared__ double As[TILE][TILE];
  __shared__ double Bs[TILE][TILE];

  // A warp's lanes differ in x, so they walk down a column of C.
  int r = threadIdx.x, c = threadIdx.y;
  int row = blockIdx.x * TILE + r;
  int col = blockIdx.y * TILE + c;

  double sum = 0;
  for (int k0 = 0; k0 < K; k0 += TILE) {
    // Past an edge the tiles hold zeros, which add nothing to the sum.
    As[r][c] = row < M && k0 + c < K ? A[row * K + k0 + c] : 0;
    Bs[r][c] = k0 + r < K && col < N ? B[(k0 + r) * N + col] : 0;
    __syncthreads();  // nobody reads the tiles until they are whole

    for (int k = 0; k < TILE; k++)
      sum += As[r][k] * Bs[k][c];
    __syncthreads();  // nobody refills them while others still read
  }

  // A thread with no element could not leave earlier: it had tiles to fill.
  if (row >= M || col >= N) return;

  // When beta is 0, C may hold anything, even NaN, and must not be read.
  double old = beta == 0 ? 0 : beta * C[row * N + col];
  C[row * N + col] = fma(alpha, sum, old);
}
