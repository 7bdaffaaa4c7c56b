// Column-major kernels that are told one size, or none. Their constants come from a
// header that makes no code.
// launch: grid(ceil(N, TILE), ceil(M, TILE)) block(TILE, TILE)
#include "columns.h"

#define ROW (blockIdx.y * TILE + threadIdx.y)
#define COL (blockIdx.x * TILE + threadIdx.x)

__global__ void squareByColumns(const float *a, const float *b, float *c, int n) {
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[k * n + ROW] * b[COL * n + k];
  c[COL * n + ROW] = sum;
}

__global__ void fixedByColumns(const float *a, const float *b, float *c) {
  float sum = 0;
  for (int k = 0; k < DEPTH; k++) sum += a[k * HEIGHT + ROW] * b[COL * DEPTH + k];
  c[COL * HEIGHT + ROW] = sum;
}
