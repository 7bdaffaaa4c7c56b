#define T 16
// launch: grid(ceil(N, T), ceil(M, T), 4) block(T, T) shared(0)
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float As[T][T], Bs[T][T];
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * T + ty, col = blockIdx.x * T + tx;
  // BUG: nothing makes the blocks with z > 0 wait for this
  if (blockIdx.z == 0 && row < M && col < N) C[row * N + col] *= beta;
  __threadfence();
  float sum = 0;
  for (int t = blockIdx.z * T; t < K; t += gridDim.z * T) {
    As[ty][tx] = (row < M && t + tx < K) ? A[row * K + t + tx] : 0.0f;
    Bs[ty][tx] = (col < N && t + ty < K) ? B[(t + ty) * N + col] : 0.0f;
    __syncthreads();  // 1
    for (int k = 0; k < T; k++) sum += As[ty][k] * Bs[k][tx];
    __syncthreads();  // 2
  }
  if (row < M && col < N) atomicAdd(&C[row * N + col], alpha * sum);
}

//: grade smem-tiled FILE
//: says race .*No barrier synchronizes different blocks
//: never 100/100
