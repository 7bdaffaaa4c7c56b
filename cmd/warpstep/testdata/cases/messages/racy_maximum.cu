#include <cstdio>
#include <vector>
__global__ void largest(const float *in, float *best) {
  __shared__ float top[64];
  int me = threadIdx.x;
  top[me] = in[blockIdx.x * 64 + me];
  for (int gap = 32; gap; gap >>= 1) {
    __syncthreads();
    if (me < gap) top[me] = fmaxf(top[me], top[me + gap]);
  }
  if (me == 0) {
    if (top[0] > *best) *best = top[0];
  }
}
int main() {
  int n = 1024;
  std::vector<float> h(n);
  for (int i = 0; i < n; i++) h[i] = i * 37 % 1024;
  float *in, *best, got = -1e30f;
  cudaMalloc(&in, n * 4);
  cudaMalloc(&best, 4);
  cudaMemcpy(in, h.data(), n * 4, cudaMemcpyHostToDevice);
  cudaMemcpy(best, &got, 4, cudaMemcpyHostToDevice);
  largest<<<n / 64, 64>>>(in, best);
  cudaMemcpy(&got, best, 4, cudaMemcpyDeviceToHost);
  printf("%g\n", got);
  return got != 1023;
}

//: run FILE
//: exit 1
//: says Use atomicMax
//: never atomicAdd
//: fix if (top[0] > *best) *best = top[0]; => atomicMax((int *)best, __float_as_int(top[0]));
