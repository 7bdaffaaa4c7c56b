#define T 16

// launch: grid(ceil(N, T), ceil(M, T)) block(T, T) shared(0)
__global__ void gemm(int M, int N, int K, float alpha,
                     const float *A, const float *B,
                     float beta, float *C) {
  __shared__ float a[T][T], b[T][T];
  int x = threadIdx.x, y = threadIdx.y;
  int i = blockIdx.y * T + y, j = blockIdx.x * T + x;
  if (i >= M || j >= N) return;

  float dot = 0;
  for (int k = 0; k < K; k += T) {
    a[y][x] = i < M && k + x < K ? A[i * K + k + x] : 0;
    b[y][x] = j < N && k + y < K ? B[(k + y) * N + j] : 0;
    __syncthreads();
    for (int t = 0; t < T; t++) dot += a[y][t] * b[t][x];
    __syncthreads();
  }
  if (i < M && j < N) C[i * N + j] = alpha * dot + beta * C[i * N + j];
}
