// One thread for each element, which it adds to the sum. out[0] starts as 0.
//
// launch: grid(ceil(n, 256)) block(256)

extern "C" __global__ void reduce(const float *in, float *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;

  // With += two threads could read the same sum, and one update would be lost.
  // Atomics on one address are serialized, so this is right, and slow.
  if (i < n) atomicAdd(out, in[i]);
}
