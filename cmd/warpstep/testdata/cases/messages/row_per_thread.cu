#include <vector>
__global__ void addRows(const float *p, const float *q, float *s, int side) {
  int r = blockIdx.x * blockDim.x + threadIdx.x;
  for (int c = 0; c < side; c++)
    s[r * side + c] = p[r * side + c] + q[r * side + c];
}
int main() {
  const int side = 128, bytes = side * side * sizeof(float);
  std::vector<float> h(side * side);
  for (int i = 0; i < side * side; i++) h[i] = i;
  float *p, *q, *s;
  cudaMalloc(&p, bytes);
  cudaMalloc(&q, bytes);
  cudaMalloc(&s, bytes);
  cudaMemcpy(p, h.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(q, h.data(), bytes, cudaMemcpyHostToDevice);
  addRows<<<side / 64, 64>>>(p, q, s, side);
  cudaMemcpy(h.data(), s, bytes, cudaMemcpyDeviceToHost);
  for (int i = 0; i < side * side; i++)
    if (h[i] != 2 * i) return 1;
}

//: run FILE
//: says own row of p, q and s.* Give neighbouring lanes neighbouring columns
//: never float4|neighbouring lanes.*neighbouring lanes
//: fix r * side + c => c * side + r
