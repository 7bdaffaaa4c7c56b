// Each element of out is twice its mirror image in `in`, which another block doubles.
#include "../test.cuh"

#define MIRROR ((int)(gridDim.x * blockDim.x) - 1 - GLOBAL_T)

__device__ unsigned arrived;

KERNEL(mirror_in_one_launch) {  // blocks 4, threads 64
  fresh[GLOBAL_T] = 2 * in[GLOBAL_T];
  __threadfence();
  __syncthreads();
  if (T == 0) {
    atomicAdd(&arrived, 1);
    while (atomicAdd(&arrived, 0) < gridDim.x) {}  // want unsupported: End the kernel here, and do the rest in a second launch
    __threadfence();
  }
  __syncthreads();
  out[GLOBAL_T] = fresh[MIRROR];
}

// The same kernel, cut where it waited.

KERNEL(first_half) {  // blocks 4, threads 64
  fresh[GLOBAL_T] = 2 * in[GLOBAL_T];
}

KERNEL(second_half) {  // blocks 4, threads 64
  out[GLOBAL_T] = fresh[MIRROR];
}
