// launch: grid(ceil(N, TILE), ceil(M, TILE)) block(TILE, TILE)
template <int TILE>
__global__ void sgemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  int row = blockIdx.y * TILE + threadIdx.y, col = blockIdx.x * TILE + threadIdx.x;
  if (row < M && col < N) {
    float product = 0;
    for (int k = 0; k < K; k++) product += A[row * K + k] * B[k * N + col];
    C[row * N + col] = beta * C[row * N + col] + alpha * product;
  }
}
