// TF32 fragments, A's from shared memory and B's from global; sizes must be multiples of 16.
#include <mma.h>
using namespace nvcuda::wmma;

__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ __align__(32) float a[16][8];
  float *c = C + blockIdx.y * 16 * N + blockIdx.x * 16;
  fragment<accumulator, 16, 16, 8, float> sum;
  load_matrix_sync(sum, c, N, mem_row_major);
  for (int k0 = 0; k0 < K; k0 += 8) {
    for (int e = threadIdx.x; e < 128; e += 32) a[e / 8][e % 8] = __float_to_tf32(A[(blockIdx.y * 16 + e / 8) * K + k0 + e % 8]);
    __syncwarp();
    fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> fa;
    fragment<matrix_b, 16, 16, 8, precision::tf32, row_major> fb;
    load_matrix_sync(fa, a[0], 8);
    load_matrix_sync(fb, B + k0 * N + blockIdx.x * 16, N);
    mma_sync(sum, fa, fb, sum);
    __syncwarp();
  }
  store_matrix_sync(c, sum, N, mem_row_major);
}
