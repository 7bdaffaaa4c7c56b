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
    atomicExch(best, fmaxf(*best, top[0]));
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
//: says race .*of block 1 .*of block 0 .*compare-and-swap loop
//: fix atomicExch(best, fmaxf(*best, top[0])); => for (int old = *(int *)best, seen; (seen = atomicCAS((int *)best, old, __float_as_int(fmaxf(__int_as_float(old), top[0])))) != old;) old = seen;
