__global__ void gemm(int M, int N, int K, float alpha, const float *A,
                     const float *B, float beta, float *C) {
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

// Under nvcc, an H100 makes 130,560 shared load requests. clang unrolls the
// loop over k itself, and ptxas then merges the loads of sa.
//: run FILE --size 192x128x160 --grid 2,3 --block 256
//: says nvcc .* load sa 122,880 122,880 122,880 |clang .* load sa 30,720 61,440 61,440
//: says load sb 7,680 7,680 7,680
