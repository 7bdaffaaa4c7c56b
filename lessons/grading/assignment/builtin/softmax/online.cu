// problem: softmax
// A warp takes a row. Online softmax finds the maximum and the sum in one pass, rescaling the sum when the maximum rises.
#include <cfloat>

__device__ void include(float &largest, float &sum, float otherLargest, float otherSum) {
  float raised = fmaxf(largest, otherLargest);
  sum = sum * __expf(largest - raised) + otherSum * __expf(otherLargest - raised);
  largest = raised;
}

// launch: grid(ceil(rows, 2)) block(32, 2)
__global__ void softmax(const float *in, float *out, size_t rows, size_t cols) {
  size_t row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  float largest = -FLT_MAX, sum = 0;  // with -INFINITY, two idle lanes would compute ∞ - ∞
  for (size_t c = threadIdx.x; c < cols; c += 32) include(largest, sum, in[row * cols + c], 1);
  for (int distance = 16; distance > 0; distance /= 2)
    include(largest, sum, __shfl_xor_sync(0xffffffff, largest, distance), __shfl_xor_sync(0xffffffff, sum, distance));
  float scale = __fdividef(1, sum);
  for (size_t c = threadIdx.x; c < cols; c += 32) out[row * cols + c] = __expf(in[row * cols + c] - largest) * scale;
}
