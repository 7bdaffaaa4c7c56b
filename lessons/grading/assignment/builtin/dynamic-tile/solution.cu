// launch: grid(ceil(N, 32), ceil(M, 32)) block(32, 32) shared(2 * 32 * 32 * sizeof(float))
__global__ void gemm(int M, int N, int K, float alpha,
                     const float *A, const float *B,
                     float beta, float *C) {
  extern __shared__ float2 pairs[];  // x is of A's tile, and y of B's
  int T = blockDim.y, x = threadIdx.x, y = threadIdx.y;
  int i = blockIdx.y * T + y, j = blockIdx.x * T + x;

  float dot = 0;
  for (int k = 0; k < K; k += T) {
    pairs[y * T + x] = make_float2(i < M && k + x < K ? A[i * K + k + x] : 0,
                                   j < N && k + y < K ? B[(k + y) * N + j] : 0);
    __syncthreads();
    for (int t = 0; t < T; t++) dot += pairs[y * T + t].x * pairs[t * T + x].y;
    __syncthreads();
  }
  if (i < M && j < N) C[i * N + j] = alpha * dot + beta * C[i * N + j];
}
