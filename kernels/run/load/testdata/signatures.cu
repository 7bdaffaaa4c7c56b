// The same product behind the signatures that real files have.
// launch: grid(ceil(N, TILE), ceil(M, TILE)) block(TILE, TILE)
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define TILE 16
#define ROW (blockIdx.y * TILE + threadIdx.y)
#define COL (blockIdx.x * TILE + threadIdx.x)

template <class Sum, class T> __device__ Sum dot(const T *a, const T *b, int lda, int ldb, int depth) {
  Sum sum = 0;
  for (int k = 0; k < depth; k++) sum += Sum(a[ROW * lda + k]) * Sum(b[k * ldb + COL]);
  return sum;
}

__global__ void columnsFirst(float *x, float *y, float *z, int rows, int cols, int inner) {
  if (ROW < rows && COL < cols) z[ROW * cols + COL] = dot<float>(x, y, inner, cols, inner);
}

// Its names mislead: n is the inner size.
__global__ void innerSecond(int *a, int *b, int *c, int m, int n, int k) {
  if (ROW < m && COL < k) c[ROW * k + COL] = dot<int>(a, b, n, k, n);
}

__global__ void oneSize(const double *a, const double *b, double *c, size_t width) {
  if (ROW < width && COL < width) c[ROW * width + COL] += dot<double>(a, b, width, width, width);
}

__global__ void resultFirst(float *c, float *a, float *b, int wA, int wB) {
  c[ROW * wB + COL] = dot<float>(a, b, wA, wB, wA);
}

__global__ void sixSizes(float *a, float *b, float *c, int aRows, int aCols, int bRows, int bCols, int cRows, int cCols) {
  if (ROW < cRows && COL < cCols) c[ROW * cCols + COL] = dot<float>(a, b, aCols, bCols, bRows);
}

__global__ void leading(int m, int n, int k, float alpha, const float *a, int lda, const float *b, int ldb, float beta, float *c, int ldc) {
  if (ROW < m && COL < n) c[ROW * ldc + COL] = alpha * dot<float>(a, b, lda, ldb, k) + beta * c[ROW * ldc + COL];
}

__global__ void integers(int M, int N, int K, int p, const int *a, const int *b, int q, int *c) {
  if (ROW < M && COL < N) c[ROW * N + COL] = p * dot<int>(a, b, K, N, K) + q * c[ROW * N + COL];
}

struct Matrix {
  int width, height, stride;
  float *elements;
};

__global__ void structs(Matrix a, Matrix b, Matrix c) {
  if (ROW < c.height && COL < c.width) c.elements[ROW * c.stride + COL] = dot<float>(a.elements, b.elements, a.stride, b.stride, a.width);
}

extern "C" __global__ void unmangled(const half *a, const half *b, float *c, unsigned m, unsigned k, unsigned n) {
  if (ROW < m && COL < n) c[ROW * n + COL] = dot<float>(a, b, k, n, k);
}

__global__ void brain(const __nv_bfloat16 *a, const __nv_bfloat16 *b, __nv_bfloat16 *c, int m, int n, int k) {
  if (ROW < m && COL < n) c[ROW * n + COL] = dot<float>(a, b, k, n, k);
}

#define HEIGHT 72
const int WIDTH = 48, DEPTH = 2 * 20;

__global__ void macros(float *a, float *b, float *c) {
  if (ROW < HEIGHT && COL < WIDTH) c[ROW * WIDTH + COL] = dot<float>(a, b, DEPTH, WIDTH, DEPTH);
}

// A faulty product: A's stride is wrong.
__global__ void faulty(float *a, float *b, float *c, int p, int q, int r) {
  if (ROW < p && COL < r) c[ROW * r + COL] = dot<float>(a, b, r, r, q);
}

// More faulty products: one is column-major, one keeps only its last term, and one is not written yet.
__global__ void byColumns(float *x, float *y, float *z, int p, int q, int r) {
  float sum = 0;
  for (int k = 0; k < r && ROW < p && COL < q; k++) sum += x[k * p + ROW] * y[COL * r + k];
  if (ROW < p && COL < q) z[COL * p + ROW] = sum;
}

__global__ void lastTerm(float *x, float *y, float *z, int p, int q, int r) {
  if (ROW < p && COL < q) z[ROW * q + COL] = x[ROW * r + r - 1] * y[(r - 1) * q + COL];
}

__global__ void starter(float *A, float *B, float *C, int M, int N, int K) {}

// A product whose five sizes follow no convention.
__global__ void fiveSizes(float *a, float *b, float *c, int m, int n, int k, int lda, int ldb) {
  if (ROW < m && COL < n) c[ROW * n + COL] = dot<float>(a, b, lda, ldb, k);
}

// These are no products.
__global__ void add(const float *a, const float *b, float *c, int n) {
  if (ROW < n && COL < n) c[ROW * n + COL] = a[ROW * n + COL] + b[ROW * n + COL];
}

__global__ void matrixVector(const float *a, const float *x, float *y, int m, int n) {
  float sum = 0;
  for (int k = 0; k < n && ROW < m; k++) sum += a[ROW * n + k] * x[k];
  if (ROW < m && COL == 0) y[ROW] = sum;
}

__global__ void gather(const int *index, float *out, int n) {
  if (ROW == 0 && COL < n) out[COL] = out[n + index[COL]];
}
