// problem: attention
// Two tiled matrix multiplies with a softmax between them. The n × n scores of each head pass through global memory.
constexpr int TILE = 32;

// For each head, c = scale·a·b. a is rows × depth, and b is depth × cols, or its transpose.
template <bool TRANSPOSED>
__global__ void multiply(const float *a, const float *b, float *c, int rows, int cols, int depth, float scale) {
  __shared__ float as[TILE][TILE], bs[TILE][TILE + 1];
  a += blockIdx.z * rows * depth, b += blockIdx.z * depth * cols, c += blockIdx.z * rows * cols;
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, left = blockIdx.x * TILE;
  float sum = 0;
  for (int done = 0; done < depth; done += TILE) {
    as[y][x] = row < rows && done + x < depth ? a[row * depth + done + x] : 0;
    if (TRANSPOSED) bs[x][y] = left + y < cols && done + x < depth ? b[(left + y) * depth + done + x] : 0;
    else bs[y][x] = done + y < depth && left + x < cols ? b[(done + y) * cols + left + x] : 0;
    __syncthreads();
    for (int i = 0; i < TILE; i++) sum += as[y][i] * bs[i][x];
    __syncthreads();
  }
  if (row < rows && left + x < cols) c[row * cols + left + x] = scale * sum;
}

__global__ void softmax(float *scores, int n) {
  float *row = scores + (size_t)blockIdx.x * n, largest = -INFINITY, sum = 0;
  for (int j = threadIdx.x; j < n; j += 32) largest = fmaxf(largest, row[j]);
  for (int distance = 16; distance > 0; distance /= 2) largest = fmaxf(largest, __shfl_xor_sync(0xffffffff, largest, distance));
  for (int j = threadIdx.x; j < n; j += 32) sum += expf(row[j] - largest);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(0xffffffff, sum, distance);
  for (int j = threadIdx.x; j < n; j += 32) row[j] = expf(row[j] - largest) / sum;
}

void solve(const float *q, const float *k, const float *v, float *out, int heads, int n, int d) {
  float *scores;
  cudaMalloc(&scores, sizeof(float) * heads * n * n);
  int tiles = (n + TILE - 1) / TILE;
  multiply<true><<<dim3(tiles, tiles, heads), dim3(TILE, TILE)>>>(q, k, scores, n, n, d, 1 / sqrtf(d));
  softmax<<<heads * n, 32>>>(scores, n);
  multiply<false><<<dim3((d + TILE - 1) / TILE, tiles, heads), dim3(TILE, TILE)>>>(scores, v, out, n, d, n, 1);
  cudaFree(scores);
}
