// launch: grid(SMs*32) block(256)
__global__ void gemm(int M, int N, int K, float alpha, const float *A,
                     const float *B, float beta, float *C) {
  for (int i = blockIdx.x * 256 + threadIdx.x; i < M * N;
       i += gridDim.x * 256) {
    int r = i / N, c = i % N;
    float s = 0;
    for (int k = 0; k < K; k++) s += A[r * K + k] * B[k * N + c];
    C[r * N + c] = alpha * s + beta * C[r * N + c];
  }
}

//: grade naive FILE
//: says 100 of 100 points
