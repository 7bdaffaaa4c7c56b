// problem: scan
// Decoupled look-back scans in one pass. A block publishes its section's total at once, and then adds up
// its predecessors' totals until it meets one that has published the sum of everything up to its own end.
constexpr int SECTION = 1024, MAX_SECTIONS = 1 << 17;
enum State { EMPTY, TOTAL, PREFIX };

// These start as zero. A state and its sum share one word, so that one atomic moves both.
__device__ unsigned long long published[MAX_SECTIONS];
__device__ int started;

__device__ void publish(int section, State state, float sum) {
  atomicExch(&published[section], (unsigned long long)state << 32 | __float_as_uint(sum));
}

__device__ float lookBack(int section, float total) {
  publish(section, TOTAL, total);
  float before = 0;
  for (int other = section - 1; other >= 0; other--) {
    unsigned long long word;
    do word = atomicAdd(&published[other], 0);
    while (word >> 32 == EMPTY);
    before += __uint_as_float((unsigned)word);
    if (word >> 32 == PREFIX) break;
  }
  publish(section, PREFIX, before + total);
  return before;
}

__device__ float warpScan(float sum, int lane) {
  for (int distance = 1; distance < 32; distance *= 2) {
    float other = __shfl_up_sync(0xffffffff, sum, distance);
    if (lane >= distance) sum += other;
  }
  return sum;
}

// launch: grid(ceil(n, SECTION)) block(SECTION)
__global__ void scan(const float *in, float *out, int n) {
  __shared__ int section;
  __shared__ float ofWarp[32], before;
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  // Sections are dealt in the order in which blocks start, so no block waits for one that is not running.
  if (threadIdx.x == 0) section = atomicAdd(&started, 1);
  __syncthreads();

  int i = section * SECTION + threadIdx.x;
  float sum = warpScan(i < n ? in[i] : 0, lane);
  if (lane == 31) ofWarp[warp] = sum;
  __syncthreads();
  if (warp == 0) {
    ofWarp[lane] = warpScan(ofWarp[lane], lane);
    if (lane == 31) before = lookBack(section, ofWarp[31]);
  }
  __syncthreads();
  if (warp > 0) sum += ofWarp[warp - 1];
  if (i < n) out[i] = before + sum;
}
