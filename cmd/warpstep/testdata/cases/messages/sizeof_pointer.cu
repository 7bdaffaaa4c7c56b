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
  size_t amount = stars * sizeof(double);
  cudaMalloc(&pos, amount);
  cudaMalloc(&speed, amount);
  cudaMemcpy(pos, p.data(), sizeof(pos), cudaMemcpyHostToDevice);  // @copy
  cudaMemcpy(speed, s.data(), amount, cudaMemcpyHostToDevice);
  drift<<<(stars + 255) / 256, 256>>>(pos, speed, stars);
  cudaMemcpy(p.data(), pos, amount, cudaMemcpyDeviceToHost);
  printf("%g %g\n", p[0], p[stars - 1]);
  return p[stars - 1] != 2;
}

//: run FILE
//: exit 1
//: says sizeof_pointer.cu:@copy The copy covers only 8 
//: says sizeof\(pos\) is the size of a pointer
//: never Fill the array
//: fix sizeof(pos) => stars * sizeof(double)
