#include <cstdio>
#include <cstring>
__global__ void k(int *p) { atomicAdd_block(p, 1); }
#define L k<<<64, 32>>>(p)
int main() {
  int *p;
  cudaMallocManaged(&p, 1 << 16);
  memset(p, 0, 1 << 16);
  L;
  cudaDeviceSynchronize();
  printf("out: %d %d %d\n", p[0], p[1], p[2]);
  return p[0] != 64 * 32;
}

//: run FILE
//: exit 1
//: says race .*an atomic whose scope is one block.*the one without _block
//: fix atomicAdd_block => atomicAdd
