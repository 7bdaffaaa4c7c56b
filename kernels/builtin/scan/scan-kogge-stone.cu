// One block scans the array a section at a time, and carries the total from each
// section to the next. It uses one SM, however many the card has.
//
// launch: grid(1) block(1024)

constexpr int SECTION = 1024;  // a thread for each element

extern "C" __global__ void scan(const float *in, float *out, int n) {
  __shared__ float sums[SECTION];
  int t = threadIdx.x;
  float carry = 0;

  for (unsigned start = 0; start < n; start += SECTION) {
    unsigned i = start + t;
    float sum = i < n ? in[i] : 0;
    sums[t] = sum;
    __syncthreads();

    // Kogge-Stone: after each step, sums[t] covers twice as many elements, up to t.
    for (int stride = 1; stride < SECTION; stride *= 2) {
      if (t >= stride) sum += sums[t - stride];
      __syncthreads();  // every thread has read, before any overwrites
      sums[t] = sum;
      __syncthreads();
    }

    if (i < n) out[i] = carry + sum;
    carry += sums[SECTION - 1];
    __syncthreads();  // the next section overwrites sums
  }
}
