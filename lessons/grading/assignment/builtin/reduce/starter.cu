// problem: reduce
// launch: grid(ceil(n, 256)) block(256)
__global__ void reduce(const float *in, float *out, int n) {
  // TODO: add up this block's elements of in, and add their sum to out[0].
}
