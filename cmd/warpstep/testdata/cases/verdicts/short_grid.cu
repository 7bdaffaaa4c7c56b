#include <cstdio>
__global__ void fill(int *out, int side) {
  int x = blockIdx.x * blockDim.x + threadIdx.x,
      y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * side + x] = x + y;
}
int main() {
  const int side = 50;
  static int got[side * side];
  int *out;
  cudaMalloc(&out, sizeof got);
  fill<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(out, side);
  cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
  printf("corner: %d\n", got[side * side - 1]);  // @use
  return got[side * side - 1] != 98;
}

//: run FILE
//: exit 1
//: says uninitialized short_grid.cu:@use The host uses its copy of out\[2499\], which no thread wrote
//: says 196 of the 2,500 elements
//: says rounds down: it has 48 threads in x, and 50 are needed
//: fix side / 16 => (side + 15) / 16
//: fix out[y * side + x] = => if (x < side && y < side) out[y * side + x] =
