#include <cstdio>
__global__ void nothing() {}
int main() {
  size_t heap;
  cudaDeviceGetLimit(&heap, cudaLimitMallocHeapSize);
  printf("%zu bytes of heap\n", heap);
  nothing<<<1, 1>>>();
#ifdef LACKING
  cudaPitchedPtr volume;
  cudaMalloc3D(&volume, make_cudaExtent(4, 4, 4));
#endif
}

//: run FILE
//: says 8388608 bytes of heap
//: run FILE -D LACKING
//: exit 2
//: says unsupported .* not have cuda(Malloc3D|PitchedPtr)
