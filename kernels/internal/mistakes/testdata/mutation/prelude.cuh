#include <cuda_pipeline.h>

#define KERNEL(name) extern "C" __global__ void name(int *in, int *out, int *fresh, int n)
#define T ((int)threadIdx.x)
#define BLOCK ((int)blockIdx.x)
#define BLOCKS ((int)gridDim.x)
#define GLOBAL_T ((int)(blockIdx.x * blockDim.x + threadIdx.x))
#define VALUE(i) (in[i] >> 8 & 255)
constexpr int N = 4096;
constexpr unsigned FULL = 0xffffffff;

// A mutant has one of these replaced by its NO_ form.
#define GUARD(...) (__VA_ARGS__)
#define WAIT(...) __VA_ARGS__
#define NO_GUARD(...) true
#define NO_WAIT(...)

__device__ int warp_sum(int v) {
  for (int step = 16; step > 0; step /= 2) v += __shfl_down_sync(FULL, v, step);
  return v;
}
