// problem: attention
// Right, but a thread takes a query, and loads all of its head's k and v from global memory.
constexpr int MAX_D = 128;

// launch: grid(ceil(n, 32), heads) block(32)
__global__ void attention(const float *q, const float *k, const float *v, float *out, int heads, int n, int d) {
  int query = blockIdx.x * blockDim.x + threadIdx.x, head = blockIdx.y * n * d;
  if (query >= n) return;
  float largest = -INFINITY, sum = 0, result[MAX_D] = {};
  for (int j = 0; j < n; j++) {
    float dot = 0;
    for (int c = 0; c < d; c++) dot += q[head + query * d + c] * k[head + j * d + c];
    float score = dot / sqrtf(d), raised = fmaxf(largest, score);
    float rescale = expf(largest - raised), weight = expf(score - raised);
    largest = raised, sum = sum * rescale + weight;
    for (int c = 0; c < d; c++) result[c] = result[c] * rescale + weight * v[head + j * d + c];
  }
  for (int c = 0; c < d; c++) out[head + query * d + c] = result[c] / sum;
}
