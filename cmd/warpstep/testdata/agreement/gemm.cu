// launch: grid(ceil(N, 16), ceil(M, 16)) block(16, 16)
__global__ void kernel(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float As[16][16], Bs[16][16];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;  // @start
  float sum = 0;
  for (int tile = 0; tile < K; tile += 16) {
    As[y][x] = row < M && tile + x < K ? A[row * K + tile + x] : 0;  // @loadA
    Bs[y][x] = tile + y < K && col < N ? B[(tile + y) * N + col] : 0;  // @loadB
    __syncthreads();  // @filled
    for (int k = 0; k < 16; k++) sum += As[y][k] * Bs[k][x];  // @multiply
    __syncthreads();  // @used
  }
  if (row < M && col < N) C[row * N + col] = alpha * sum + beta * C[row * N + col];  // @store
}
