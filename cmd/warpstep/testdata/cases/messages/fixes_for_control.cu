// One kernel for each fix that a finding about barriers, loops or null pointers
// may suggest. Each such finding ends the program, so an argument chooses the
// kernel.
#include <cstdlib>

#define T threadIdx.x

__global__ void inBranch(int *out) {
  __shared__ int s[64];
  s[T] = T;
  if (T < 32) __syncthreads();
  out[T] = s[63 - T];
}

__global__ void halfWarp(int *out) {
  int v = T + 56;
  if (T < 16) v = __shfl_down_sync(~0u, v, 7);
  __syncthreads();
  out[T] = v;
}

__global__ void narrowMask(int *out) {
  out[T] = __shfl_sync(0xffff, T + 32, 31);
}

__global__ void belowZero(int *out, int n) {
  int sum = 60;
  for (unsigned i = n; i >= 0; i--) sum += i;
  out[T] = sum;
}

__global__ void nullScratch(int *out, int *scratch) {
  scratch[T] = 63;
  out[T] = scratch[T];
}

int main(int argc, char **argv) {
  int *out, *scratch = nullptr, first;
  cudaMalloc(&out, 64 * sizeof(int));
  switch (atoi(argv[1])) {
    case 1:
      inBranch<<<1, 64>>>(out);
      break;
    case 2:
      halfWarp<<<1, 64>>>(out);
      break;
    case 3:
      narrowMask<<<1, 64>>>(out);
      break;
    case 4:
      belowZero<<<1, 64>>>(out, 2);
      break;
    case 5:
      nullScratch<<<1, 64>>>(out, scratch);
      break;
  }
  cudaMemcpy(&first, out, sizeof first, cudaMemcpyDeviceToHost);
  return first != 63;
}

//: run FILE -- 1
//: exit 1
//: says Fix: Move __syncthreads\(\) out of the branch
//: fix if (T < 32) __sync => __sync
//: run FILE -- 2
//: exit 1
//: says Fix: Call it in whole warps
//: fix if (T < 16) v = __shfl_down_sync(~0u, v, 7) => int next = __shfl_down_sync(~0u, v, 7); if (T < 16) v = next
//: run FILE -- 3
//: exit 1
//: says Fix: Name every calling lane
//: fix 0xffff, => 0xffffffff,
//: run FILE -- 4
//: exit 1
//: says Fix: Step the counter towards its bound, and give it a type
//: fix unsigned i => int i
//: run FILE -- 5
//: exit 1
//: says Fix: Allocate the array with cudaMalloc
//: fix nullScratch<<< => cudaMalloc(&scratch, 64 * sizeof(int)); nullScratch<<<
