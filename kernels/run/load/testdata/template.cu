// launch: grid(ceil(N, Tile), ceil(M, Tile)) block(Tile, Tile)
template <typename T, int Tile>
__global__ void __launch_bounds__(Tile *Tile) sgemm(const T *A, const T *B, T *C, int M, int N, int K) {
  int row = blockIdx.y * Tile + threadIdx.y, col = blockIdx.x * Tile + threadIdx.x;
  if (row >= M || col >= N) return;
  T sum = 0;
  for (int k = 0; k < K; k++) sum += A[row * K + k] * B[k * N + col];
  C[row * N + col] = sum;
}
