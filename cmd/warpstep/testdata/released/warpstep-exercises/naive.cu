// launch: grid(ceil(M * N, 128)) block(128) shared(0)
__global__ void gemm(int M, int N, int K, float alpha,
                     const float *A, const float *B,
                     float beta, float *C) {
  int element = blockIdx.x * blockDim.x + threadIdx.x;
  if (element < M * N) {
    const float *a = A + element / N * K, *b = B + element % N;
    C[element] *= beta;
    for (int k = 0; k < K; k++, b += N) C[element] += alpha * a[k] * *b;
  }
}
