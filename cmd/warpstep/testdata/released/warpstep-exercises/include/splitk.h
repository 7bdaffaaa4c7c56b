// Split-K. When C has fewer tiles than the card has SMs, several blocks share
// each tile, and each sums its own stretch of K into its own M×N matrix of parts.
// This kernel then adds the parts up. It does so in a fixed order, so every run
// gives the same bits, as atomic additions would not.
#pragma once

extern "C" __global__ void reduce(int M, int N, int splits, float alpha,
                                  const float *parts, float beta, float *C) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x, size = (size_t)M * N;
  if (i >= size) return;
  float old = beta != 0 ? C[i] : 0, sum = 0;
#pragma unroll 16
  for (int split = 0; split < splits; split++) sum += parts[split * size + i];
  C[i] = fmaf(alpha, sum, beta * old);
}
