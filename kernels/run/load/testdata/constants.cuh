#pragma once
#define KERNEL extern "C" __global__

template <int ROWS> __device__ float staged(float value) {
  __shared__ float stage[ROWS][3];
  return stage[0][0] = value;
}

// It takes the first comment of the file that includes it.
__global__ void inHeader_11(float *x) {
  constexpr int T = 11;
  using Cell = double;
  __shared__ __align__(16) Cell As[2][T][T + 1], flat[8], Bs [4] [8];
  __shared__ volatile unsigned int counts[2][3];
  // __shared__ float unused[2][2];
#ifdef BIG
  __shared__ float twice[2][8];
#else
  __shared__ float twice[8][2];
#endif
  x[0] = staged<T>(x[1]);
}
