// problem: scan
// Each block scans a section by Kogge-Stone. The sections' totals are scanned in the same way, and added back.
constexpr int SECTION = 256;

__global__ void scanSections(const float *in, float *out, float *totals, int n) {
  __shared__ float sums[SECTION];
  int t = threadIdx.x, i = blockIdx.x * SECTION + t;
  float sum = i < n ? in[i] : 0;
  for (int distance = 1; distance < SECTION; distance *= 2) {
    sums[t] = sum;
    __syncthreads();
    if (t >= distance) sum += sums[t - distance];
    __syncthreads();  // every thread has read before any writes again
  }
  if (i < n) out[i] = sum;
  if (t == SECTION - 1) totals[blockIdx.x] = sum;
}

__global__ void addTotals(float *out, const float *totals, int n) {
  int i = blockIdx.x * SECTION + threadIdx.x;
  if (blockIdx.x > 0 && i < n) out[i] += totals[blockIdx.x - 1];
}

void solve(const float *in, float *out, int n) {
  int sections = (n + SECTION - 1) / SECTION;
  float *totals;
  cudaMalloc(&totals, sections * sizeof(float));
  scanSections<<<sections, SECTION>>>(in, out, totals, n);
  if (sections > 1) {
    solve(totals, totals, sections);
    addTotals<<<sections, SECTION>>>(out, totals, n);
  }
  cudaFree(totals);
}
