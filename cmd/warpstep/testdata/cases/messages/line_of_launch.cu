#include <cstdio>
__global__ void small(int *p) { p[threadIdx.x + 32] = 1; }
__global__ void large(int *p) { p[threadIdx.x + 64] = 2; }
static void work(int *p, int n) {
  if (n == 1)
    small<<<1, 32>>>(p);  // @launch
  else
    large<<<1, 32>>>(p);
  cudaDeviceSynchronize();
}
int main(int argc, char **) {
  int *p;
  cudaMalloc(&p, 128);
  work(p, argc);
}
//: run FILE
//: exit 1
//: says launch 1, from line_of_launch.cu:@launch\b
