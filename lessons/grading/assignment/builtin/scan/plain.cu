// problem: scan
// Right, but its threads never cooperate: each goes through a stretch of its own, so no access is coalesced.
constexpr int STRETCH = 16, THREADS = 64;

__global__ void scanStretches(const float *in, float *out, float *totals, int n) {
  int stretch = blockIdx.x * THREADS + threadIdx.x;
  float sum = 0;
  for (int i = stretch * STRETCH; i < min(n, (stretch + 1) * STRETCH); i++) out[i] = sum += in[i];
  totals[stretch] = sum;
}

__global__ void addTotals(float *out, const float *totals, int n) {
  int stretch = blockIdx.x * THREADS + threadIdx.x + 1;
  for (int i = stretch * STRETCH; i < min(n, (stretch + 1) * STRETCH); i++) out[i] += totals[stretch - 1];
}

void solve(const float *in, float *out, int n) {
  int stretches = (n + STRETCH - 1) / STRETCH, blocks = (stretches + THREADS - 1) / THREADS;
  float *totals;
  cudaMalloc(&totals, blocks * THREADS * sizeof(float));
  scanStretches<<<blocks, THREADS>>>(in, out, totals, n);
  if (stretches > 1) {
    solve(totals, totals, stretches);
    addTotals<<<blocks, THREADS>>>(out, totals, n);
  }
  cudaFree(totals);
}
