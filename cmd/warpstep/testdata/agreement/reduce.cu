// problem: reduce
// launch: grid(ceil(n, 256)) block(256)
__global__ void kernel(const float *in, float *out, int n) {
  __shared__ float partial[256];
  int t = threadIdx.x, i = blockIdx.x * 256 + t;
  partial[t] = i < n ? in[i] : 0;  // @load
  for (int active = 128; active > 0; active /= 2) {
    __syncthreads();  // @barrier
    if (t < active) partial[t] += partial[t + active];  // @add
  }
  if (t == 0) atomicAdd(out, partial[0]);  // @store
}
