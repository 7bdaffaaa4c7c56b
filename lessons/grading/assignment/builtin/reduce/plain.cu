// problem: reduce
// Right, but all n atomics go to one address, where they are done one after another.
// launch: grid(ceil(n, 256)) block(256)
__global__ void reduce(const float *in, float *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(out, in[i]);
}
