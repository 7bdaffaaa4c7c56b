#include <stdio.h>

__global__ void expand(const int *edges, int *level, int n, int current, int *changed) {
  int v = blockIdx.x * blockDim.x + threadIdx.x;
  if (v >= n || level[v] != current) return;
  for (int e = 3 * v; e < 3 * v + 3; e++)
    if (level[edges[e]] == -1) level[edges[e]] = current + 1, *changed = 1;
}

void search(const int *edges, int *level, int n) {
  int *d_edges, *d_level, *d_changed, changed = 1;
  cudaMalloc(&d_edges, 12 * n), cudaMalloc(&d_level, 4 * n), cudaMalloc(&d_changed, 4);
  cudaMemcpy(d_edges, edges, 12 * n, cudaMemcpyDefault);
  cudaMemcpy(d_level, level, 4 * n, cudaMemcpyDefault);
  for (int current = 0; changed; current++) {
    cudaMemset(d_changed, 0, 4);
    expand<<<(n + 127) / 128, 128>>>(d_edges, d_level, n, current, d_changed);
    cudaMemcpy(&changed, d_changed, 4, cudaMemcpyDefault);
  }
  cudaMemcpy(level, d_level, 4 * n, cudaMemcpyDefault);
}
