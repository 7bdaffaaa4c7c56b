// The block copies a tile of A and a tile of B to shared memory, where each
// element is used TILE times for one trip to global memory.
//
// launch: grid(ceil(N, 32), ceil(M, 32)) block(32, 32) shared(0)

constexpr int TILE = 32;

extern "C" __global__ void gemm(int M, int N, int K, float alpha,
                                const float *A, const float *B,
                                float beta, float *C) {
  __shared__ float As[TILE][TILE];
  __shared__ float Bs[TILE][TILE];

  // A warp's lanes differ in x, so they walk along a row of C.
  int r = threadIdx.y, c = threadIdx.x;
  int row = blockIdx.y * TILE + r;
  int col = blockIdx.x * TILE + c;

  float sum = 0;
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
  float old = beta == 0 ? 0 : beta * C[row * N + col];
  C[row * N + col] = fmaf(alpha, sum, old);
}
