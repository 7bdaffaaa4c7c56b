// problem: scan
constexpr int SECTION = 256;

__global__ void scanSections(const float *in, float *out, float *totals, int n) {
  // TODO: scan this block's section of in into out, and store its total in totals[blockIdx.x].
}

void solve(const float *in, float *out, int n) {
  int sections = (n + SECTION - 1) / SECTION;
  float *totals;
  cudaMalloc(&totals, sections * sizeof(float));
  scanSections<<<sections, SECTION>>>(in, out, totals, n);
  // TODO: scan the totals, however many there are, and add to each section the total of all before it.
  cudaFree(totals);
}
