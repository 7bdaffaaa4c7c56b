// launch: grid(M) block(32)
__global__ void gemm(int M, int N, int K, float alpha, const float *A,
                     const float *B, float beta, float *C) {
  __shared__ __align__(16) float copies[32][17];
  float *mine = copies[threadIdx.x];
  for (int k = 0; k < K; k += 4) {
    const float *from = &A[blockIdx.x * K + k];
    if (k + 4 <= K) {
      *(float4 *)&mine[k] = *(const float4 *)from;
    } else {
      for (int e = 0; e < 4 && k + e < K; e++) mine[k + e] = from[e];
    }
  }
  __syncthreads();
  for (int col = threadIdx.x; col < N; col += 32) {
    float sum = 0;
    for (int k = 0; k < K; k++) sum += mine[k] * B[k * N + col];
    C[blockIdx.x * N + col] = alpha * sum + beta * C[blockIdx.x * N + col];
  }
}

//: run FILE --size 8x32x14
//: exit 1
//: says Its rows are 68 bytes long.* Fix: Make its rows, padding included, multiples of 16 bytes
//: fix [32][17] => [32][20]
//: says Its rows are 56 bytes long.* Fix: Move 16 bytes at once only where every row starts on a multiple of 16
//: fix k + 4 <= K => K % 4 == 0
