// problem: softmax
// One launch finds the logarithm of each row's sum of exponentials, and another is then elementwise.
__global__ void logSumExp(const float *in, float *logs, int cols) {
  const float *row = in + blockIdx.x * cols;
  float largest = -INFINITY, sum = 0;
  for (int c = threadIdx.x; c < cols; c += 32) largest = fmaxf(largest, row[c]);
  for (int distance = 16; distance > 0; distance /= 2) largest = fmaxf(largest, __shfl_xor_sync(0xffffffff, largest, distance));
  for (int c = threadIdx.x; c < cols; c += 32) sum += __expf(row[c] - largest);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(0xffffffff, sum, distance);
  if (threadIdx.x == 0) logs[blockIdx.x] = largest + __logf(sum);
}

__global__ void normalize(const float *in, const float *logs, float *out, int elements, int cols) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < elements) out[i] = __expf(in[i] - logs[i / cols]);
}

void solve(const float *in, float *out, int rows, int cols) {
  float *logs;
  cudaMalloc(&logs, rows * sizeof(float));
  logSumExp<<<rows, 32>>>(in, logs, cols);
  normalize<<<(rows * cols + 255) / 256, 256>>>(in, logs, out, rows * cols, cols);
  cudaFree(logs);
}
