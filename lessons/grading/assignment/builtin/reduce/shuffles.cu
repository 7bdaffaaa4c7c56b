// problem: reduce
// Each thread adds up several elements, and the lanes of a warp then exchange their sums in registers.
__device__ float warpSum(float value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(0xffffffff, value, distance);
  return value;
}

// launch: grid(min(ceil(n, 1024), 8 * SMs)) block(256)
__global__ void reduce(const float *in, float *out, unsigned n) {
  __shared__ float ofWarp[8];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  float sum = 0;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += in[i];
  sum = warpSum(sum);
  if (lane == 0) ofWarp[warp] = sum;
  __syncthreads();
  if (warp > 0) return;
  sum = warpSum(lane < 8 ? ofWarp[lane] : 0);
  if (lane == 0) atomicAdd(out, sum);
}
