// launch: grid(N / 32, N / 32) block(32, 8)
__global__ void flip(const float *src, float *dst, int side) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y * 4;
  for (int d = 0; d < 4; d++) dst[x * side + y + d] = src[(y + d) * side + x];
}

//: run FILE
//: says column of dst\. Stage the data in a shared tile.* from 73,728 to about 16,384
//: never Swap|float4
