#include <chrono>
#include <cstdio>
#include <vector>
__global__ void addRows(const float *p, const float *q, float *s, int side) {
  int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r < side)
    for (int c = 0; c < side; c++)
      s[r * side + c] = p[r * side + c] + q[r * side + c];
}
int main() {
  int side = 512;
  size_t bytes = side * side * 4;
  float *p, *q, *s;
  std::vector<float> h(side * side);
  cudaMalloc(&p, bytes);
  cudaMalloc(&q, bytes);
  cudaMalloc(&s, bytes);
  cudaMemset(p, 0, bytes);
  cudaMemset(q, 0, bytes);
  auto t0 = std::chrono::steady_clock::now();
  addRows<<<side / 128, 128>>>(p, q, s, side);
  auto t1 = std::chrono::steady_clock::now();  // @clock
  cudaMemcpy(h.data(), s, bytes, cudaMemcpyDeviceToHost);
  printf("%g s\n", std::chrono::duration<double>(t1 - t0).count());
}

//: run FILE
//: says Line @clock reads the clock while addRows
//: says Give neighbouring lanes neighbouring columns
//: never float4
