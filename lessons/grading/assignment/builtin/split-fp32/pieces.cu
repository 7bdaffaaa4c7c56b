// The inputs are first cut into three padded matrices of bfloat16s each.
#include <cuda_bf16.h>
#include <mma.h>
using namespace nvcuda::wmma;

// Its grid covers the padded matrix, in blocks of 16×16.
__global__ void cut(const float *from, int rows, int cols, __nv_bfloat16 *to) {
  int r = blockIdx.y * 16 + threadIdx.y, c = blockIdx.x * 16 + threadIdx.x;
  float rest = r < rows && c < cols ? from[r * cols + c] : 0;
  for (int p = 0; p < 3; p++) {
    __nv_bfloat16 piece = __float2bfloat16(rest);
    to[(p * gridDim.y * 16 + r) * gridDim.x * 16 + c] = piece;
    rest -= __bfloat162float(piece);
  }
}

__global__ void combine(int M, int N, int depth, float alpha, const __nv_bfloat16 *A,
                        const __nv_bfloat16 *B, float beta, float *C) {
  int height = gridDim.y * 16, width = gridDim.x * 16, top = blockIdx.y * 16, left = blockIdx.x * 16;
  fragment<matrix_a, 16, 16, 16, __nv_bfloat16, row_major> a;
  fragment<matrix_b, 16, 16, 16, __nv_bfloat16, row_major> b;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  for (int order = 2; order >= 0; order--)
    for (int p = 0; p <= order; p++)
      for (int k = 0; k < depth; k += 16) {
        load_matrix_sync(a, A + (p * height + top) * depth + k, depth);
        load_matrix_sync(b, B + ((order - p) * depth + k) * width + left, width);
        mma_sync(sum, a, b, sum);
      }
  __shared__ __align__(32) float sums[256];
  store_matrix_sync(sums, sum, 16, mem_row_major);
  __syncwarp();
  for (int e = threadIdx.x; e < 256; e += 32)
    if (top + e / 16 < M && left + e % 16 < N) {
      float &out = C[(top + e / 16) * N + left + e % 16];
      out = alpha * sums[e] + beta * out;
    }
}

void gemm(int M, int N, int K, float alpha, const float *A, const float *B,
          float beta, float *C) {
  int m = (M + 15) / 16, n = (N + 15) / 16, k = (K + 15) / 16;
  __nv_bfloat16 *a, *b;
  cudaMalloc(&a, 3 * sizeof *a * 256 * m * k);
  cudaMalloc(&b, 3 * sizeof *b * 256 * k * n);
  cut<<<dim3(k, m), dim3(16, 16)>>>(A, M, K, a);
  cut<<<dim3(n, k), dim3(16, 16)>>>(B, K, N, b);
  combine<<<dim3(n, m), 32>>>(M, N, 16 * k, alpha, a, b, beta, C);
  cudaFree(a);
  cudaFree(b);
}
