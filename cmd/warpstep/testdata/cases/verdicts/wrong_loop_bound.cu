// launch: grid(N / 8, M / 8) block(8, 8)
__global__ void product(float *out, const float *lhs, const float *rhs,
                        int lhsCols, int rhsCols) {
  int y = blockIdx.y * 8 + threadIdx.y, x = blockIdx.x * 8 + threadIdx.x;
  float acc = 0;
  for (int t = 0; t < rhsCols; t++)  // the mistake: should be lhsCols
    acc += lhs[y * lhsCols + t] * rhs[t * rhsCols + x];
  out[y * rhsCols + x] = acc;
}

//: run FILE
//: exit 1
//: says wrong-result
//: says a square size would hide its mistake
//: run FILE --size 64x32x48
//: exit 1
//: says Let the loop reach k = K - 1
//: never takes one size
//: fix t < rhsCols => t < lhsCols
