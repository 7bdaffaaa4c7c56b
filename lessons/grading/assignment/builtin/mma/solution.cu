#include <cuda_fp16.h>

// launch: grid(ceil(N, 32), ceil(M, 32)) block(128) shared(0)
__global__ void gemm(int M, int N, int K, float alpha,
                     const half *A, const half *B,
                     float beta, float *C) {
  __shared__ __align__(32) half a[32][40], b[32][40];
  int top = blockIdx.y * 32, left = blockIdx.x * 32;
  int y = threadIdx.x / 64 * 16, x = threadIdx.x / 32 % 2 * 16;  // the warp's 16×16 of C

  int lane = threadIdx.x % 32;
  float dot[2][4] = {};  // of the left and the right 16×8
  for (int k0 = 0; k0 < K; k0 += 32) {
    for (int e = threadIdx.x; e < 32 * 32; e += 128) {
      int r = e / 32, c = e % 32;
      a[r][c] = top + r < M && k0 + c < K ? A[(top + r) * K + k0 + c] : __float2half(0);
      b[r][c] = k0 + r < K && left + c < N ? B[(k0 + r) * N + left + c] : __float2half(0);
    }
    __syncthreads();
    for (int k = 0; k < 32; k += 16) {
      unsigned p[4], q[4];
      unsigned fromA = __cvta_generic_to_shared(&a[y + lane % 16][k + lane / 16 * 8]);
      unsigned fromB = __cvta_generic_to_shared(&b[k + lane % 16][x + lane / 16 * 8]);
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(p[0]), "=r"(p[1]), "=r"(p[2]), "=r"(p[3]) : "r"(fromA) : "memory");
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(q[0]), "=r"(q[1]), "=r"(q[2]), "=r"(q[3]) : "r"(fromB) : "memory");
      for (int s = 0; s < 2; s++)
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+f"(dot[s][0]), "+f"(dot[s][1]), "+f"(dot[s][2]), "+f"(dot[s][3])
                     : "r"(p[0]), "r"(p[1]), "r"(p[2]), "r"(p[3]), "r"(q[2 * s]), "r"(q[2 * s + 1]));
    }
    __syncthreads();
  }
  for (int s = 0; s < 2; s++)
    for (int e = 0; e < 4; e++) {
      int row = top + y + lane / 4 + e / 2 * 8, col = left + x + s * 8 + lane % 4 * 2 + e % 2;
      if (row < M && col < N) C[row * N + col] = alpha * dot[s][e] + beta * C[row * N + col];
    }
}
