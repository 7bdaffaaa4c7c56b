#include <cstdio>
__global__ void smash(int *p) { p[threadIdx.x + 1000] = 1; }
int main(int argc, char **) {
  if (argc < 2) {
    puts("give me a count");
    return 0;
  }
  int *p;
  cudaMalloc(&p, 4);
  smash<<<1, 32>>>(p);
  cudaDeviceSynchronize();
}

//: run FILE
//: exit 2
//: says UNKNOWN no kernel ran
//: says go after --
//: run FILE -- 1
//: exit 1
//: says out-of-bounds
