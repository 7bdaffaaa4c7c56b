#define T 16
#define MAXK 256
// launch: grid(ceil(N, T), ceil(M, T)) block(T, T) shared(0)
__global__ void gemm(int M, int N, int K, float alpha, const float *A,
                     const float *B, float beta, float *C) {
  __shared__ float As[T][MAXK], Bs[MAXK][T];
  int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * T + ty,
      col = blockIdx.x * T + tx;
  for (int k = tx; k < K; k += T) As[ty][k] = row < M ? A[row * K + k] : 0;
  for (int k = ty; k < K; k += T) Bs[k][tx] = col < N ? B[k * N + col] : 0;
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < K; k++) sum += As[ty][k] * Bs[k][tx];
  if (row < M && col < N)
    C[row * N + col] = alpha * sum + beta * C[row * N + col];
}

//: grade smem-tiled FILE
//: says long K \(hidden\): out-of-bounds
//: says 50 of 100 points
