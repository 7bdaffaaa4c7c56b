// Kernels whose roles, sizes or mistakes show only when they are run.
// launch: grid(ceil(N, 16), ceil(M, 16)) block(16, 16)
#include <mma.h>

#define ROW (blockIdx.y * 16 + threadIdx.y)
#define COL (blockIdx.x * 16 + threadIdx.x)

__global__ void backwards(float *C, const float *B, const float *A, int M, int N, int K) {
  float sum = 0;
  for (int k = 0; k < K; k++) sum += A[ROW * K + k] * B[k * N + COL];
  C[ROW * N + COL] = sum;
}

__global__ void byColumns(const float *A, const float *B, float *C, int M, int N, int K) {
  float sum = 0;
  for (int k = 0; k < K; k++) sum += A[k * M + ROW] * B[COL * K + k];
  C[COL * M + ROW] = sum;
}

__global__ void commuted(const float *A, const float *B, float *C, int M, int N, int K) {
  float sum = 0;
  for (int k = 0; k < K; k++) sum += B[ROW * K + k] * A[k * N + COL];
  C[ROW * N + COL] = sum;
}

__global__ void noBlock(const float *A, const float *B, float *C, int M, int N, int K) {
  float sum = 0;
  for (int k = 0; k < K; k++) sum += A[ROW * K + k] * B[k * N + threadIdx.x];
  C[ROW * N + threadIdx.x] = sum;
}

__global__ void oneTooMany(const float *A, const float *B, float *C, int M, int N, int K) {
  float sum = 0;
  for (int k = 0; k <= K; k++) sum += A[ROW * K + k] * B[k * N + COL];
  C[ROW * N + COL] = sum;
}

__global__ void noStore(const float *A, const float *B, float *C, int M, int N, int K) {}

__global__ void shortestPath(const float *A, const float *B, float *C, int N) {
  float least = 1e30f;
  for (int k = 0; k < N; k++) least = fminf(least, A[ROW * N + k] + B[k * N + COL]);
  C[ROW * N + COL] = least;
}

__global__ void asInBLAS(int M, int N, int K, const float *A, int lda, const float *B, int ldb, float *C, int ldc) {
  float sum = 0;
  for (int k = 0; k < K; k++) sum += A[k * lda + ROW] * B[COL * ldb + k];
  C[COL * ldc + ROW] = sum;
}

// launch: grid(ceil(M, 16), ceil(N, 16)) block(16, 16)
__global__ void swappedGrid(const float *A, const float *B, float *C, int M, int N, int K) {
  if (ROW >= M || COL >= N) return;
  float sum = 0;
  for (int k = 0; k < K; k++) sum += A[ROW * K + k] * B[k * N + COL];
  C[ROW * N + COL] = sum;
}

// launch: grid(3) block(96)
__global__ void gridStride(const float *a, const float *b, float *c, int m, int n, int k) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < m * k; i += gridDim.x * blockDim.x) {
    float sum = 0;
    for (int j = 0; j < n; j++) sum += a[i / k * n + j] * b[j * k + i % k];
    c[i] = sum;
  }
}

// launch: grid(N / 16, M / 16) block(32)
__global__ void tf32(const float *A, const float *B, float *C, int M, int N, int K) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> a;
  fragment<matrix_b, 16, 16, 8, precision::tf32, row_major> b;
  fragment<accumulator, 16, 16, 8, float> c;
  fill_fragment(c, 0);
  for (int k = 0; k < K; k += 8) {
    load_matrix_sync(a, A + blockIdx.y * 16 * K + k, K);
    load_matrix_sync(b, B + k * N + blockIdx.x * 16, N);
    mma_sync(c, a, b, c);
  }
  store_matrix_sync(C + blockIdx.y * 16 * N + blockIdx.x * 16, c, N, mem_row_major);
}

// launch: grid(ceil(N, 256)) block(256)
__global__ void unguardedAdd(const float *x, const float *y, float *z, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  z[i] = x[i] + y[i];
}

// launch: grid(1) block(32, 32)
__global__ void transpose(const float *x, float *y) {
  __shared__ float tile[32][2 * 16];
  tile[threadIdx.y][threadIdx.x] = sinf(1e9f * x[threadIdx.y * 32 + threadIdx.x]);
  __syncthreads();
  y[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void downColumns(float *x) { x[threadIdx.x * 32 + threadIdx.y] *= 2; }

__global__ void shuffled(float *x) { x[threadIdx.x * 32 + threadIdx.y] += __shfl_xor_sync(~0u, float(threadIdx.x), 1); }

// launch: grid(1) block(WIDTH) shared(WIDTH * sizeof(T))
template <typename T, int WIDTH> __global__ void staged(T *x) {
  extern __shared__ char room[];
  ((T *)room)[threadIdx.x] = x[threadIdx.x];
}
