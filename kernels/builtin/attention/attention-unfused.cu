// Three kernels, one for each step of softmax(q·kᵀ/√d)·v. They pass each head's
// n×n scores through global memory. In each, blockIdx.z is the head.

// One thread for each score: the dot product of a query and a key.
extern "C" __global__ void score(const float *q, const float *k, float *scores, int n, int d) {
  int query = blockIdx.y * blockDim.y + threadIdx.y;
  int key = blockIdx.x * blockDim.x + threadIdx.x;
  if (query >= n || key >= n) return;
  size_t first = (size_t)blockIdx.z * n;  // the rows of the heads before this one

  float sum = 0;
  for (int i = 0; i < d; i++)
    sum += q[(first + query) * d + i] * k[(first + key) * d + i];
  scores[(first + query) * n + key] = sum / sqrtf(d);
}

// One thread for each query, whose row of scores it turns into weights, in place.
extern "C" __global__ void softmax(float *scores, int n) {
  int query = blockIdx.x * blockDim.x + threadIdx.x;
  if (query >= n) return;
  float *row = scores + ((size_t)blockIdx.z * n + query) * n;

  // Subtracting the row's maximum keeps expf from overflowing.
  float largest = -INFINITY;
  for (int key = 0; key < n; key++)
    largest = fmaxf(largest, row[key]);

  float sum = 0;
  for (int key = 0; key < n; key++)
    sum += expf(row[key] - largest);

  for (int key = 0; key < n; key++)
    row[key] = expf(row[key] - largest) / sum;
}

// One thread for each element of out: a weighted sum down a column of v.
extern "C" __global__ void weigh(const float *scores, const float *v, float *out, int n, int d) {
  int query = blockIdx.y * blockDim.y + threadIdx.y;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (query >= n || i >= d) return;
  size_t first = (size_t)blockIdx.z * n;

  float sum = 0;
  for (int key = 0; key < n; key++)
    sum += scores[(first + query) * n + key] * v[(first + key) * d + i];
  out[(first + query) * d + i] = sum;
}
