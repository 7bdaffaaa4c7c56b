// No GEMM: sorts each row of A; N and K must be 128.
__global__ void gemm(int M, int N, int K, int alpha, const int *A, const int *B, int beta, int *C) {
  __shared__ int keys[128];
  int t = threadIdx.x;
  keys[t] = A[blockIdx.x * K + t];
  __syncthreads();
  for (int run = 2; run <= 128; run *= 2)
    for (int gap = run / 2; gap > 0; gap /= 2) {
      int other = t ^ gap;
      if (other > t && (keys[t] > keys[other]) == ((t & run) == 0)) {
        int key = keys[t];
        keys[t] = keys[other];
        keys[other] = key;
      }
      __syncthreads();
    }
  C[blockIdx.x * N + t] = keys[t];
}
