// problem: gemm
// launch: grid(ceil(N, 16), ceil(M, 16)) block(16, 16)
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  // TODO: compute this block's tile of C, from tiles of A and B in shared memory.
}
