// launch: grid(1) block(64)
__global__ void k(const float* in, float* out, int n) {
  __shared__ float s[64];
  int t = threadIdx.x;
  s[t] = in[t];
  if (t < 40) {
    // wait for the tile; no early return here
    __syncthreads();  // @barrier
  }
  out[t] = s[t] + in[t + 1];
}

//: run FILE
//: exit 1
//: says barrier comment_hides_barrier.cu:@barrier .* without waiting
