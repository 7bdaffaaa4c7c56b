// 16-byte copies into two buffers, A transposed; M and N multiples of 64, K of 16.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ __align__(16) float a[2][16][68], b[2][16][64];
  int t = threadIdx.x, r0 = t / 16 * 4, c0 = t % 16 * 4;
  A += (blockIdx.y * 64 + t / 4) * K + t % 4 * 4;
  B += t / 16 * N + blockIdx.x * 64 + c0;
  float sum[4][4] = {};
  for (int k0 = 0, side = 0; k0 < K; k0 += 16, side ^= 1) {
    float4 v = *reinterpret_cast<const float4 *>(A + k0);
    a[side][t % 4 * 4 + 0][t / 4] = v.x;
    a[side][t % 4 * 4 + 1][t / 4] = v.y;
    a[side][t % 4 * 4 + 2][t / 4] = v.z;
    a[side][t % 4 * 4 + 3][t / 4] = v.w;
    *reinterpret_cast<float4 *>(&b[side][t / 16][c0]) = *reinterpret_cast<const float4 *>(B + k0 * N);
    __syncthreads();
#pragma unroll 2
    for (int k = 0; k < 16; k++)
      for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) sum[i][j] += a[side][k][r0 + i] * b[side][k][c0 + j];
  }
  for (int i = 0; i < 4; i++) {
    float4 *c = reinterpret_cast<float4 *>(C + (blockIdx.y * 64 + r0 + i) * N + blockIdx.x * 64 + c0), old = *c;
    *c = {alpha * sum[i][0] + beta * old.x, alpha * sum[i][1] + beta * old.y,
          alpha * sum[i][2] + beta * old.z, alpha * sum[i][3] + beta * old.w};
  }
}
