// launch: grid(1) block(32)
__global__ void spread(const float *src, float *dst, int n) {
  __shared__ __align__(16) float stage[2][16 * 256];
  for (int h = 0; h < 2; h++)
    for (int i = threadIdx.x * 4; i < 16 * 256; i += 128)
      *(float4 *)&stage[h][i] = *(const float4 *)&src[i];
  __syncthreads();
  float s = 0;
  for (int r = 0; r < n; r++) {
    float4 a = *(float4 *)&stage[r & 1][r % 16 * 256 + threadIdx.x * 8];
    float4 b = *(float4 *)&stage[r & 1][r % 16 * 256 + threadIdx.x * 8 + 4];
    s += a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
  }
  dst[threadIdx.x] = s;
}

//: run FILE
//: says stride of 8 floats.* declare stage\[2\]\[6144\], and change its last index i into i \+ i / 8 \* 4\.
