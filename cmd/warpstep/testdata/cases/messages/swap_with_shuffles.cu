// launch: grid(ceil(N,32),ceil(N,32)) block(32,32)
__global__ void colsum(const float* in, float* out, int n) {
  int r = blockIdx.x * 32 + threadIdx.x, c = blockIdx.y * 32 + threadIdx.y;
  float v = in[r * n + c];
  for (int o = 16; o > 0; o >>= 1) v += __shfl_xor_sync(0xffffffff, v, o);
  out[r * n + c] = v;
}
int main() {
  int n = 256;
  float *a, *b;
  cudaMalloc(&a, n * n * 4);
  cudaMalloc(&b, n * n * 4);
  cudaMemset(a, 0, n * n * 4);
  colsum<<<dim3(8, 8), dim3(32, 32)>>>(a, b, n);
  cudaDeviceSynchronize();
  return 0;
}

//: run FILE
//: says Stage the data in a shared tile
//: never Swap
