// problem: attention
// Right, but each query loads all of its head's k and v from global memory.
// launch: grid(n, heads) block(32) shared(n * sizeof(float))
__global__ void attention(const float *q, const float *k, const float *v, float *out, int heads, int n, int d) {
  extern __shared__ float scores[];
  int head = blockIdx.y * n * d, row = head + blockIdx.x * d;
  for (int j = threadIdx.x; j < n; j += 32) {
    float dot = 0;
    for (int c = 0; c < d; c++) dot += q[row + c] * k[head + j * d + c];
    scores[j] = dot / sqrtf(d);
  }
  __syncthreads();

  float largest = -INFINITY;
  for (int j = 0; j < n; j++) largest = fmaxf(largest, scores[j]);
  for (int c = threadIdx.x; c < d; c += 32) {
    float sum = 0, result = 0;
    for (int j = 0; j < n; j++) {
      float weight = expf(scores[j] - largest);
      sum += weight;
      result += weight * v[head + j * d + c];
    }
    out[row + c] = result / sum;
  }
}
