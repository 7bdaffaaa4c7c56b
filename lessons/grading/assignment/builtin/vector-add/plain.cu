// problem: vector-add
// Right, but not coalesced: each thread takes a stretch of its own, as a CPU's thread would.
constexpr int STRETCH = 8;

// launch: grid(ceil(n, 128 * STRETCH)) block(128)
__global__ void add(const float *a, const float *b, float *c, int n) {
  int first = (blockIdx.x * blockDim.x + threadIdx.x) * STRETCH;
  for (int i = first; i < min(first + STRETCH, n); i++) c[i] = a[i] + b[i];
}
