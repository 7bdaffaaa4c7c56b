// problem: scan
// Brent-Kung does 2·SECTION additions where Kogge-Stone does SECTION·log₂ SECTION. This one scans integers.
constexpr int THREADS = 256, SECTION = 2 * THREADS;

// One unused word after every 32 keeps the tree's strides from meeting in a bank.
__device__ int padded(int i) { return i + i / 32; }

__global__ void scanSections(const int *in, int *out, int *totals, size_t n) {
  __shared__ int tree[SECTION + SECTION / 32];
  size_t first = (size_t)blockIdx.x * SECTION;
  for (int j = threadIdx.x; j < SECTION; j += THREADS) tree[padded(j)] = first + j < n ? in[first + j] : 0;
  for (int stride = 1; stride < SECTION; stride *= 2) {
    __syncthreads();
    int j = (threadIdx.x + 1) * 2 * stride - 1;
    if (j < SECTION) tree[padded(j)] += tree[padded(j - stride)];
  }
  for (int stride = SECTION / 4; stride > 0; stride /= 2) {
    __syncthreads();
    int j = (threadIdx.x + 1) * 2 * stride - 1;
    if (j + stride < SECTION) tree[padded(j + stride)] += tree[padded(j)];
  }
  __syncthreads();
  for (int j = threadIdx.x; j < SECTION && first + j < n; j += THREADS) out[first + j] = tree[padded(j)];
  if (threadIdx.x == 0) totals[blockIdx.x] = tree[padded(SECTION - 1)];
}

__global__ void addTotals(int *out, const int *totals, size_t n) {
  size_t i = SECTION + (size_t)blockIdx.x * SECTION + threadIdx.x;
  if (i < n) out[i] += totals[blockIdx.x];
}

void solve(const int *in, int *out, size_t n) {
  size_t sections = (n + SECTION - 1) / SECTION;
  int *totals;
  cudaMalloc(&totals, sections * sizeof(int));
  scanSections<<<sections, THREADS>>>(in, out, totals, n);
  if (sections > 1) {
    solve(totals, totals, sections);
    addTotals<<<sections - 1, SECTION>>>(out, totals, n);
  }
  cudaFree(totals);
}
