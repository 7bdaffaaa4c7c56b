// launch: grid(1) block(32)
__global__ void fill(int *out) {
  int unused;  // @kernel
  out[threadIdx.x] = 1;
}
int main() {
  int *out, spare;  // @host
  cudaMalloc(&out, 128);
  fill<<<1, 32>>>(out);
  cudaDeviceSynchronize();
}
//: run FILE
//: says warning warnings.cu:@kernel .*unused.* warning warnings.cu:@host .*spare.* PASS
//: run FILE --json -
//: says "warnings": \[ { "file": "warnings.cu", "line": @kernel,
