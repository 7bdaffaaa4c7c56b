// problem: attention
// The arrays hold halves, and every sum is kept in a float. A warp takes a query: each lane
// scores one key of a tile, and the weights then go round by shuffles.
#include <cuda_fp16.h>

constexpr int QUERIES = 16, KEYS = 32, MAX_D = 128;

// launch: grid(ceil(n, QUERIES), heads) block(32, QUERIES)
__global__ void attention(const half *q, const half *k, const half *v, half *out, int heads, int n, int d) {
  __shared__ half qs[QUERIES][MAX_D], ks[KEYS][MAX_D + 2], vs[KEYS][MAX_D];
  int lane = threadIdx.x, warp = threadIdx.y, query = blockIdx.x * QUERIES + warp, head = blockIdx.y * n * d;
  for (int c = lane; c < d; c += 32) qs[warp][c] = q[head + min(query, n - 1) * d + c];

  float largest = -INFINITY, sum = 0, result[MAX_D / 32] = {};
  for (int first = 0; first < n; first += KEYS) {
    int keys = min(KEYS, n - first);
    __syncthreads();
    for (int i = warp * 32 + lane; i < keys * d; i += 32 * QUERIES) {
      ks[i / d][i % d] = k[head + first * d + i];
      vs[i / d][i % d] = v[head + first * d + i];
    }
    __syncthreads();

    float dot = 0;
    for (int c = 0; c < d && lane < keys; c++) dot += __half2float(qs[warp][c]) * __half2float(ks[lane][c]);
    float score = lane < keys ? dot * rsqrtf(d) : -INFINITY, raised = fmaxf(largest, score);
    for (int distance = 16; distance > 0; distance /= 2) raised = fmaxf(raised, __shfl_xor_sync(0xffffffff, raised, distance));
    float rescale = __expf(largest - raised), own = __expf(score - raised);
    largest = raised, sum *= rescale;
    for (float &part : result) part *= rescale;
    for (int j = 0; j < keys; j++) {
      float weight = __shfl_sync(0xffffffff, own, j);
      sum += weight;
      for (int i = 0; lane + 32 * i < d; i++) result[i] += weight * __half2float(vs[j][lane + 32 * i]);
    }
  }
  for (int i = 0; lane + 32 * i < d && query < n; i++) out[head + query * d + lane + 32 * i] = __float2half(result[i] / sum);
}
