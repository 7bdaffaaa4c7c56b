#define T 8

// launch: grid(ceil(N, T), ceil(M, T)) block(T, T) shared(0)
__global__ void gemm(int M, int N, int K, float alpha,
                     const float *A, const float *B,
                     float beta, float *C) {
  __shared__ float a[T * T], b[T * T];
  const int x = threadIdx.x, y = threadIdx.y;
  const int i = blockIdx.y * T + y, j = blockIdx.x * T + x;

  float dot = 0;
  for (int done = 0; done < K; done += T) {
    int depth = min(T, K - done);
    
    if (i < M && x < depth) a[y * T + x] = A[i * K + done + x];
    if (j < N && y < depth) b[y * T + x] = B[(done + y) * N + j];
    __syncthreads();
    if (i < M && j < N)
      for (int k = 0; k < depth; k++) dot += a[y * T + k] * b[k * T + x];
  }
  if (i < M && j < N) C[i * N + j] = alpha * dot + beta * C[i * N + j];
}
