#include <cstdio>
#include <vector>
__constant__ float taps[5];
__global__ void filter(const float *sig, float *out, int len) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float s = 0;
  for (int t = 0; t < 5; t++)
    if (i + t - 2 >= 0 && i + t - 2 < len) s += taps[t] * sig[i + t - 2];
  if (i < len) out[i] = s;
}
int main() {
  int len = 200;
  std::vector<float> h(len, 1);
  float w[5] = {1, 2, 3, 2, 1}, *sig, *out;
  cudaMalloc(&sig, len * 4);
  cudaMalloc(&out, len * 4);
  cudaMemcpy(sig, h.data(), len * 4, cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(taps, w, 5);  // @copy
  filter<<<2, 128>>>(sig, out, len);
  cudaMemcpy(h.data(), out, len * 4, cudaMemcpyDeviceToHost);
  printf("%g\n", h[50]);
  return h[50] != 9;
}

//: run FILE
//: exit 1
//: says symbol_copy_in_elements.cu:@copy The copy covers only 5 of the 20 bytes of taps
//: says counts elements, not bytes
//: fix (taps, w, 5) => (taps, w, 5 * sizeof(float))
