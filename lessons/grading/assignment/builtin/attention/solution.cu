// problem: attention
// FlashAttention's scheme: a block takes TILE queries, and streams tiles of k and v through shared memory.
// An online softmax rescales what has been added up whenever a row's largest score rises.
constexpr int TILE = 16, MAX_D = 128;

// launch: grid(ceil(n, TILE), heads) block(TILE, TILE)
__global__ void attention(const float *q, const float *k, const float *v, float *out, int heads, int n, int d) {
  __shared__ float qs[TILE][MAX_D + 1], ks[TILE][MAX_D + 1], vs[TILE][MAX_D + 1], scores[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y, query = blockIdx.x * TILE + y, head = blockIdx.y * n * d;
  q += head, out += head;
  k += head, v += head;
  for (int c = x; c < d; c += TILE) qs[y][c] = query < n ? q[query * d + c] : 0;

  // Thread (x, y) keeps the columns x, x + TILE, ... of query y's output.
  float largest = -INFINITY, sum = 0, result[MAX_D / TILE] = {};
  for (int first = 0; first < n; first += TILE) {
    for (int c = x; c < d; c += TILE) {
      ks[y][c] = first + y < n ? k[(first + y) * d + c] : 0;
      vs[y][c] = first + y < n ? v[(first + y) * d + c] : 0;
    }
    __syncthreads();
    float dot = 0;
    for (int c = 0; c < d; c++) dot += qs[y][c] * ks[x][c];
    scores[y][x] = first + x < n ? dot * rsqrtf(d) : -INFINITY;
    __syncthreads();

    float raised = largest;
    for (int j = 0; j < TILE; j++) raised = fmaxf(raised, scores[y][j]);
    float rescale = expf(largest - raised), weights[TILE];
    largest = raised, sum *= rescale;
    for (int j = 0; j < TILE; j++) sum += weights[j] = expf(scores[y][j] - largest);
    for (int i = 0; x + i * TILE < d; i++) {
      result[i] *= rescale;
      for (int j = 0; j < TILE; j++) result[i] += weights[j] * vs[j][x + i * TILE];
    }
    __syncthreads();  // the tiles are free again
  }
  for (int i = 0; x + i * TILE < d && query < n; i++) out[query * d + x + i * TILE] = result[i] / sum;
}
