#include <stdio.h>
#include <stdlib.h>

#include "smooth.h"

__global__ void mean(const float *in, float *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = (in[i] + in[(i + 1) % n]) / 2;
}

void smooth(const float *in, float *out, int n) {
  if (n == 0) return;
  float *d_in, *d_out;
  int bytes = n * sizeof(float), blocks = (n + 127) / 128;
  cudaMalloc(&d_in, bytes), cudaMalloc(&d_out, bytes);
  cudaMemcpy(d_in, in, bytes, cudaMemcpyHostToDevice);
  mean<<<blocks, 128>>>(d_in, d_out, n);
  cudaMemcpy(out, d_out, bytes, cudaMemcpyDeviceToHost);
}
