// problem: softmax
// A block takes a row, and goes through it three times: for the maximum, for the sum, and to store.
constexpr int THREADS = 128;

// Every thread gets the result. Each instance of the template has an array of its own.
template <class Combine>
__device__ float overBlock(float value, Combine combine) {
  __shared__ float partial[THREADS];
  int t = threadIdx.x;
  partial[t] = value;
  __syncthreads();
  for (int active = THREADS / 2; active > 0; active /= 2) {
    if (t < active) partial[t] = combine(partial[t], partial[t + active]);
    __syncthreads();  // this level is whole
  }
  return partial[0];
}

// launch: grid(rows) block(THREADS)
__global__ void softmax(const float *in, float *out, int rows, int cols) {
  in += blockIdx.x * cols, out += blockIdx.x * cols;
  float largest = -INFINITY, sum = 0;
  for (int c = threadIdx.x; c < cols; c += THREADS) largest = fmaxf(largest, in[c]);
  largest = overBlock(largest, [](float a, float b) { return fmaxf(a, b); });
  for (int c = threadIdx.x; c < cols; c += THREADS) sum += expf(in[c] - largest);
  sum = overBlock(sum, [](float a, float b) { return a + b; });
  for (int c = threadIdx.x; c < cols; c += THREADS) out[c] = expf(in[c] - largest) / sum;
}
