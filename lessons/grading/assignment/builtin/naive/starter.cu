// launch: grid(ceil(M, 16), ceil(N, 16)) block(16, 16) shared(0)
__global__ void gemm(int M, int N, int K, float alpha,
                     const float *A, const float *B,
                     float beta, float *C) {
  // TODO: find this thread's row and column, and leave if they are outside C.

  // TODO: add up A[row][k] * B[k][col] over k.

  // TODO: store alpha * sum + beta * C[row][col].
}
