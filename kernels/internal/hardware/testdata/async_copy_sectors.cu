// cp.async.cg into rows of 80 bytes, every other one of which starts within a sector.
#include <cuda_fp16.h>
__global__ void gemm(int M, int N, int K, float alpha, const half *A, const half *B, float beta, float *C) {
  __shared__ __align__(128) half a[32][40], b[32][40];
  int t = threadIdx.x, lane = t % 32, wr = t / 64 * 16, wc = t / 32 % 2 * 16;
  float d[2][4] = {};
  for (int k0 = 0; k0 < K; k0 += 32) {
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((unsigned)__cvta_generic_to_shared(&a[t / 4][t % 4 * 8])),
        "l"(A + (blockIdx.y * 32 + t / 4) * K + k0 + t % 4 * 8));
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((unsigned)__cvta_generic_to_shared(&b[t / 4][t % 4 * 8])),
        "l"(B + (k0 + t / 4) * N + blockIdx.x * 32 + t % 4 * 8));
    asm volatile("cp.async.commit_group;\ncp.async.wait_group 0;" ::: "memory");
    __syncthreads();
    for (int k = 0; k < 32; k += 16) {
      unsigned x[4], y[4];
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                   : "r"((unsigned)__cvta_generic_to_shared(&a[wr + lane % 16][k + lane / 16 * 8])));
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(y[0]), "=r"(y[1]), "=r"(y[2]), "=r"(y[3])
                   : "r"((unsigned)__cvta_generic_to_shared(&b[k + lane % 16][wc + lane / 16 * 8])));
      for (int n = 0; n < 2; n++)
        asm volatile(
            "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+f"(d[n][0]), "+f"(d[n][1]), "+f"(d[n][2]), "+f"(d[n][3])
            : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[2 * n]), "r"(y[2 * n + 1]));
    }
    __syncthreads();
  }
  for (int n = 0; n < 2; n++)
    for (int e = 0; e < 4; e++) {
      float *c =
          C + (blockIdx.y * 32 + wr + lane / 4 + e / 2 * 8) * N + blockIdx.x * 32 + wc + n * 8 + lane % 4 * 2 + e % 2;
      *c = fmaf(alpha, d[n][e], beta * *c);
    }
}
