// problem: reduce
// launch: grid(ceil(n, 256)) block(256)
__global__ void reduce(const float *in, float *out, int n) {
  __shared__ float partial[256];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  partial[t] = i < n ? in[i] : 0;
  for (int active = 128; active > 0; active /= 2) {
    __syncthreads();
    if (t < active) partial[t] += partial[t + active];
  }
  if (t == 0) atomicAdd(out, partial[0]);
}
