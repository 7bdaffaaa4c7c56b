// The tile's width is the block's, so the assembler cannot know any alignment.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  extern __shared__ float tiles[];
  int width = blockDim.x, x = threadIdx.x, y = threadIdx.y;
  float *a = tiles, *b = tiles + width * width;
  int col = blockIdx.x * width + x, row = blockIdx.y * width + y;
  float sum = 0;
  for (int k0 = 0; k0 < K; k0 += width) {
    a[y * width + x] = row < M && k0 + x < K ? A[row * K + k0 + x] : 0;
    b[y * width + x] = col < N && k0 + y < K ? B[(k0 + y) * N + col] : 0;
    __syncthreads();
    for (int k = 0; k < width; k++) sum += a[y * width + k] * b[k * width + x];
    __syncthreads();
  }
  if (row < M && col < N) C[row * N + col] = alpha * sum + beta * C[row * N + col];
}
