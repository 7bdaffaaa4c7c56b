// problem: vector-add
// A grid of a fixed size steps through the arrays, so neighbouring threads still take neighbouring elements.
// launch: grid(2 * SMs) block(256)
__global__ void add(const float *a, const float *b, float *c, size_t n) {
  size_t stride = gridDim.x * blockDim.x;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride) c[i] = a[i] + b[i];
}
