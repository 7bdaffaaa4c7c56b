#define T 16
// launch: grid(ceil(N, T), ceil(M, T)) block(T, T) shared(0)
__global__ void gemm(int M, int N, int K, float alpha, const float *A,
                     const float *B, float beta, float *C) {
  __shared__ float As[T][T], Bs[T][T];
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * T + ty, col = blockIdx.x * T + tx;
  float sum = 0;
  for (int t = 0; t < K; t += T) {
    As[ty][tx] = (row < M && t + tx < K) ? A[row * K + t + tx] : 0.0f;
    Bs[ty][tx] = (col < N && t + ty < K) ? B[(t + ty) * N + col] : 0.0f;
    __syncthreads();
    for (int k = 0; k < T; k++) sum += As[ty][k] * Bs[k][tx];
#pragma unroll
    __syncthreads();
  }
  if (row < M && col < N)
    C[row * N + col] = alpha * sum + beta * C[row * N + col];
}
//: grade smem-tiled FILE
//: says 100 of 100 points
//: says warning right_under_nvcc.cu:\d+ .*unroll
