// Its first argument chooses what it launches and times.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const int N = 1024, TILE = 32, ROWS = 8;

__global__ void naive(float *out, const float *in) {
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS) out[x * N + y + j] = in[(y + j) * N + x];
}

__global__ void tiled(float *out, const float *in) {
  __shared__ float tile[TILE][TILE + 1];
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * N + x];
  __syncthreads();
  x = blockIdx.y * TILE + threadIdx.x, y = blockIdx.x * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS) out[(y + j) * N + x] = tile[threadIdx.x][threadIdx.y + j];
}

// Its accesses do not depend on how long it runs: for steps iterations, or else for as many as it has left in *next.
__global__ void iterate(float *out, int *next, int steps, int unused) {
  int count = steps ? steps : *next;
  float x = count;
  for (int i = 0; i < count; i++) x = x * x + 0.25f;
  *out = x, *next = count + 100;
}

float *in, *out;
int *next;

void transpose(void (*kernel)(float *, const float *), cudaStream_t stream = 0) {
  kernel<<<dim3(N / TILE, N / TILE), dim3(TILE, ROWS), 0, stream>>>(out, in);
}

int main(int, char **args) {
  auto is = [=](const char *name) { return !strcmp(args[1], name); };
  const size_t bytes = N * N * sizeof(float);
  cudaMalloc(&in, bytes), cudaMalloc(&out, bytes), cudaMalloc(&next, sizeof(int));
  cudaMemset(in, 0, bytes), cudaMemset(next, 0, sizeof(int));

  if (is("transposes")) transpose(naive), transpose(tiled), transpose(naive);
  for (int i = 0; is("same") && i < 200; i++) iterate<<<1, 1>>>(out, next, 100, 0);
  for (int i = 0; is("numbered") && i < 200; i++) iterate<<<1, 1>>>(out, next, 100, i);
  for (int i = 0; is("sweep") && i < 200; i++) iterate<<<1, 1>>>(out, next, 100 + i / 50 * 1000, 0);
  for (int i = 0; is("growing") && i < 200; i++) iterate<<<1, 1>>>(out, next, 0, 0);
  return cudaDeviceSynchronize();
}
