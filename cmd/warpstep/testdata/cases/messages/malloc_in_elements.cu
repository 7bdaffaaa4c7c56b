#include <cstdio>
#include <vector>
__global__ void drift(double *pos, const double *speed, int stars) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < stars) pos[i] += speed[i] * .5;
}
int main() {
  int stars = 1000;
  std::vector<double> p(stars, 1), s(stars, 2);
  double *pos, *speed;
  size_t amount = stars;
  cudaMalloc(&pos, amount);  // @pos
  cudaMalloc(&speed, amount);
  cudaMemcpy(pos, p.data(), amount, cudaMemcpyHostToDevice);
  cudaMemcpy(speed, s.data(), amount, cudaMemcpyHostToDevice);
  drift<<<(stars + 255) / 256, 256>>>(pos, speed, stars);
  cudaMemcpy(p.data(), pos, amount, cudaMemcpyDeviceToHost);
  printf("%g %g\n", p[0], p[stars - 1]);
  return p[stars - 1] != 2;
}

//: run FILE
//: exit 1
//: says malloc_in_elements.cu:@pos The allocation gives pos only 1,000 bytes
//: says Sizes are in bytes
//: never Guard
//: fix amount = stars; => amount = stars * sizeof(double);
