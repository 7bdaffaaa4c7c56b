// One warp, a 16x8 tile of C, with ldmatrix and mma.sync; sizes must be multiples of 32.
#include <cuda_fp16.h>

__global__ void gemm(int M, int N, int K, float alpha, const half *A, const half *B, float beta, float *C) {
  __shared__ __align__(16) half a[16][32], b[32][8];
  int lane = threadIdx.x;
  float sum[4] = {};
  for (int k0 = 0; k0 < K; k0 += 32) {
    for (int i = lane; i < 64; i += 32)
      *reinterpret_cast<uint4 *>(&a[i / 4][i % 4 * 8]) = *reinterpret_cast<const uint4 *>(&A[(blockIdx.y * 16 + i / 4) * K + k0 + i % 4 * 8]);
    *reinterpret_cast<uint4 *>(b[lane]) = *reinterpret_cast<const uint4 *>(&B[(k0 + lane) * N + blockIdx.x * 8]);
    __syncwarp();
    for (int k = 0; k < 32; k += 16) {
      unsigned fa[4], fb[2];
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(fa[0]), "=r"(fa[1]), "=r"(fa[2]), "=r"(fa[3])
                   : "r"(unsigned(__cvta_generic_to_shared(&a[lane % 16][k + lane / 16 * 8]))));
      asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];"
                   : "=r"(fb[0]), "=r"(fb[1])
                   : "r"(unsigned(__cvta_generic_to_shared(b[k + lane % 16]))));
      asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                   : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
                   : "r"(fa[0]), "r"(fa[1]), "r"(fa[2]), "r"(fa[3]), "r"(fb[0]), "r"(fb[1]));
    }
    __syncwarp();
  }
  for (int i = 0; i < 4; i++) {
    float *c = &C[(blockIdx.y * 16 + lane / 4 + i / 2 * 8) * N + blockIdx.x * 8 + lane % 4 * 2 + i % 2];
    *c = alpha * sum[i] + beta * *c;
  }
}
