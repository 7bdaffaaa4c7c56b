// The tile's size is no longer compiled in. The host picks the largest that the
// device allows, and passes it as the block's shape, with shared memory to match.
// An H100 gets this:
//
// launch: grid(ceil(N, 32), ceil(M, 32)) block(32, 32) shared(2 * 32 * 32 * 4)

extern "C" __global__ void gemm(int M, int N, int K, float alpha,
                                const float *A, const float *B,
                                float beta, float *C) {
  // A launch has one dynamic array, so the kernel cuts it in two.
  extern __shared__ float tiles[];
  int tile = blockDim.x;
  float *As = tiles;
  float *Bs = tiles + tile * tile;

  // A warp's lanes differ in x, so they walk along a row of C.
  int r = threadIdx.y, c = threadIdx.x;
  int row = blockIdx.y * tile + r;
  int col = blockIdx.x * tile + c;

  float sum = 0;
  for (int k0 = 0; k0 < K; k0 += tile) {
    // Past an edge the tiles hold zeros, which add nothing to the sum.
    As[r * tile + c] = row < M && k0 + c < K ? A[row * K + k0 + c] : 0;
    Bs[r * tile + c] = k0 + r < K && col < N ? B[(k0 + r) * N + col] : 0;
    __syncthreads();  // nobody reads the tiles until they are whole

    for (int k = 0; k < tile; k++)
      sum += As[r * tile + k] * Bs[k * tile + c];
    __syncthreads();  // nobody refills them while others still read
  }

  // A thread with no element could not leave earlier: it had tiles to fill.
  if (row >= M || col >= N) return;

  // When beta is 0, C may hold anything, even NaN, and must not be read.
  float old = beta == 0 ? 0 : beta * C[row * N + col];
  C[row * N + col] = fmaf(alpha, sum, old);
}
