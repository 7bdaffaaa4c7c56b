// four loads a row's next four elements, with zeros past the edges.
__device__ float4 four(const float *m, int rows, int cols, int row, int col) {
  const float *at = m + row * cols + col;
  if (row >= rows) return make_float4(0, 0, 0, 0);
  if (cols % 4 == 0 && col < cols) return *(const float4 *)at;
  return make_float4(col < cols ? at[0] : 0, col + 1 < cols ? at[1] : 0,
                     col + 2 < cols ? at[2] : 0, col + 3 < cols ? at[3] : 0);
}

// launch: grid(ceil(N, 64), ceil(M, 64)) block(256) shared(0)
__global__ void gemm(int M, int N, int K, float alpha,
                     const float *A, const float *B,
                     float beta, float *C) {
  __shared__ float4 a[64][5], b[16][16];
  int t = threadIdx.x, top = blockIdx.y * 64, left = blockIdx.x * 64;
  int y = t / 16, x = t % 16;

  float dot[4][4] = {};
  for (int k0 = 0; k0 < K; k0 += 16) {
    a[t / 4][t % 4] = four(A, M, K, top + t / 4, k0 + t % 4 * 4);
    b[t / 16][t % 16] = four(B, K, N, k0 + t / 16, left + t % 16 * 4);
    __syncthreads();
    // A is not transposed: each thread takes four steps along K at once.
#pragma unroll
    for (int k = 0; k < 4; k++) {
      float4 b0 = b[4 * k][x], b1 = b[4 * k + 1][x], b2 = b[4 * k + 2][x], b3 = b[4 * k + 3][x];
#pragma unroll
      for (int i = 0; i < 4; i++) {
        float4 v = a[y + 16 * i][k];
        dot[i][0] += v.x * b0.x + v.y * b1.x + v.z * b2.x + v.w * b3.x;
        dot[i][1] += v.x * b0.y + v.y * b1.y + v.z * b2.y + v.w * b3.y;
        dot[i][2] += v.x * b0.z + v.y * b1.z + v.z * b2.z + v.w * b3.z;
        dot[i][3] += v.x * b0.w + v.y * b1.w + v.z * b2.w + v.w * b3.w;
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) {
      int row = top + y + 16 * i, col = left + 4 * x + j;
      if (row < M && col < N) C[row * N + col] = alpha * dot[i][j] + beta * C[row * N + col];
    }
}
