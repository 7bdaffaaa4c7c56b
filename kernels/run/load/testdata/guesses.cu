// Kernels whose arguments are not what they first seem, and faulty ones that look much the same.
// launch: grid(ceil(N, 16), ceil(M, 16)) block(16, 16)
#define ROW (blockIdx.y * 16 + threadIdx.y)
#define COL (blockIdx.x * 16 + threadIdx.x)

__device__ float dot(const float *a, const float *b, int lda, int ldb, int depth) {
  float sum = 0;
  for (int k = 0; k < depth; k++) sum += a[ROW * lda + k] * b[k * ldb + COL];
  return sum;
}

__global__ void layer(const float *x, const float *w, float *y, int m, int n, int k) {
  if (ROW < m && COL < n) y[ROW * n + COL] = fmaxf(dot(x, w, k, n, k), 0);
}

__global__ void matmul_relu(const float *A, const float *B, float *C, int M, int N, int K) {
  if (ROW < M && COL < N) C[ROW * N + COL] = fmaxf(dot(A, B, K, N, K), 0);
}

__global__ void matmul_tiles(const float *A, const float *B, float *C, int n, int tile) {
  int row = blockIdx.y * tile + threadIdx.y, col = blockIdx.x * tile + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += A[row * n + k] * B[k * n + col];
  C[row * n + col] = sum;
}

__global__ void pitched(const float *A, const float *B, float *C, int n, int pitch) {
  if (ROW < n && COL < n) C[ROW * pitch + COL] = dot(A, B, pitch, pitch, n);
}

__global__ void squareResult(const float *A, const float *B, float *C, int n, int d) {
  if (ROW < n && COL < n) C[ROW * n + COL] = dot(A, B, d, n, d);
}

__global__ void squareB(const float *A, const float *B, float *C, int width, int height) {
  if (ROW < height && COL < width) C[ROW * width + COL] = dot(A, B, width, width, width);
}

__global__ void blur(const float *in, float *out, int n, int radius) {
  float sum = 0;
  for (int i = 0; i <= 2 * radius; i++) sum += in[ROW * n + COL + i * (radius / 2)];
  out[ROW * n + COL] = sum;
}

__global__ void unguardedCopy(const float *in, float *out, int rows, int cols) { out[ROW * cols + COL] = in[ROW * cols + COL]; }

__global__ void guardsWithN(const float *x, const float *y, float *z, int m, int n, int k) {
  if (ROW < n && COL < n) z[ROW * n + COL] = dot(x, y, k, n, k);
}

__global__ void unguarded(const float *x, const float *y, float *z, int p, int q, int r) { z[ROW * q + COL] = dot(x, y, r, q, r); }

__global__ void negates(const float *A, const float *B, float *C, int rows, int cols, int inner) {
  if (ROW < rows && COL < cols) C[ROW * cols + COL] = -dot(A, B, inner, cols, inner);
}

// launch: grid(4096) block(256)
__global__ void million(float *x) { x[blockIdx.x * 256 + threadIdx.x] = 1; }

// launch: grid(ceil(N, 16), ceil(M, 16)) block(16, 16)
__global__ void matmul_fixedWidth(const float *A, const float *B, float *C, int rows) {
  constexpr int N = 16, K = 8;
  if (ROW < rows && COL < N) C[ROW * N + COL] = dot(A, B, K, N, K);
}

// launch: grid(ceil(n, 16), ceil(n, 16), min(count, 2)) block(16, 16)
__global__ void matmul_each(const float *A, const float *B, float *C, int count, int n) {
  int start = blockIdx.z * n * n;
  if (ROW < n && COL < n) C[start + ROW * n + COL] = dot(A + start, B + start, n, n, n);
}

namespace vector {
constexpr int N = 70000;
// launch: grid(ceil(N, 256)) block(256)
__global__ void ownLength(float *x) {
  if (int i = blockIdx.x * 256 + threadIdx.x; i < N) x[i] = 1;
}
}
