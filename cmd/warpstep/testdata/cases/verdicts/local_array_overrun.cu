#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
__global__ void f(const int* v, int* o) {
  int a[8] = {0}, b[8] = {0};
  for (int i = 0; i < 9; i++) {
    a[v[i]]++;  // @a
    b[v[i] % 8]++;
  }
  int s = 0;
  for (int i = 0; i < 8; i++) s += a[v[i]] + b[v[i]];
  o[threadIdx.x] = s;
}
int main() {
  int v[9] = {0, 1, 2, 3, 4, 5, 6, 7, 8}, *d, *o, h;
  cudaMalloc(&d, 36);
  cudaMalloc(&o, 128);
  cudaMemcpy(d, v, 36, cudaMemcpyHostToDevice);
  f<<<1, 32>>>(d, o);
  cudaMemcpy(&h, o, 4, cudaMemcpyDeviceToHost);
  printf("%d\n", h);
  return 0;
}

//: run FILE
//: exit 1
//: says out-of-bounds local_array_overrun.cu:@a .* element 8 of a local array .* has room for 8
//: never Fix:
