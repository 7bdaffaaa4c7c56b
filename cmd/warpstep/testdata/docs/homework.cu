#include <cstdio>

__global__ void count(int *total) { atomicAdd(total, 1); }

int main() {
  int *total, result;
  cudaMalloc(&total, sizeof(int));
  cudaMemset(total, 0, sizeof(int));
  for (int i = 0; i < 3; i++) count<<<2, 32>>>(total);
  cudaMemcpy(&result, total, sizeof(int), cudaMemcpyDeviceToHost);
  printf("%d threads ran\n", result);
  return cudaFree(total);
}
