// No GEMM: loops over shared memory that the assembler unrolls, peels or hoists loads from, each in its own way.
__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ float a[64][32], b[32][64], x[256];
  __shared__ float2 points[128];
  int t = threadIdx.x;
  for (int i = t; i < 64 * 32; i += 256) a[i / 32][i % 32] = b[i / 64][i % 64] = A[i];
  x[t] = B[t];
  if (t < 128) points[t] = make_float2(A[t], B[t]);
  __syncthreads();
  float sum[16] = {};
  for (int k = 0; k < 24; k++)  // by an even factor that is no power of two
    for (int m = 0; m < 16; m++) sum[m] += a[t / 64 * 16 + m][k] * b[k][t % 64];
  __syncthreads();
  for (int k = 0; k < min(K % 32, 32); k++)  // a length that only the run can tell
    for (int m = 0; m < 4; m++)
      for (int n = 0; n < 4; n++) sum[m * 4 + n] += a[t / 16 * 4 + m][k] * b[k][t % 16 * 4 + n];
  __syncthreads();
  for (int j = 0; j < 64; j++) sum[0] += points[j].x / (points[j].y + 2);  // divisions keep loads apart
  __syncthreads();
#pragma unroll 1
  for (int j = 0; j < K; j++) sum[1] = sum[1] * x[t] + x[j];  // one load is the same in every iteration
  float total = 0;
  for (int m = 0; m < 16; m++) total += sum[m];
  C[t] = total;
}
