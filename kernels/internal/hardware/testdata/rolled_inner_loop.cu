// The assembler unrolls the loop over k by five, after one peeled iteration, so no loads merge.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float sa[64 * 16], sb[16 * 64];
  const int col = threadIdx.x & 63, band = threadIdx.x >> 6;
  float out[16] = {0};
  for (int k0 = 0; k0 < K; k0 += 16) {
    for (int n = 0; n < 4; n++) {
      int i = threadIdx.x + 256 * n;
      sa[i] = A[(blockIdx.y * 64 + i / 16) * K + k0 + i % 16];
      sb[i] = B[(k0 + i / 64) * N + blockIdx.x * 64 + i % 64];
    }
    __syncthreads();
    for (int k = 0; k < 16; k++) {
      float bv = sb[k * 64 + col];
      for (int m = 0; m < 16; m++) out[m] += sa[(band * 16 + m) * 16 + k] * bv;
    }
    __syncthreads();
  }
  for (int m = 0; m < 16; m++) {
    int at = (blockIdx.y * 64 + band * 16 + m) * N + blockIdx.x * 64 + col;
    C[at] = fmaf(alpha, out[m], beta * C[at]);
  }
}
