// problem: vector-add
// One launch moves 16 bytes a thread, and another adds the 1 to 3 elements that are left over.
__global__ void addFours(const float4 *a, const float4 *b, float4 *c, int fours) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= fours) return;
  float4 x = a[i], y = b[i];
  c[i] = make_float4(x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w);
}

__global__ void addRest(const float *a, const float *b, float *c, int first) {
  int i = first + threadIdx.x;
  c[i] = a[i] + b[i];
}

void solve(const float *a, const float *b, float *c, int n) {
  int fours = n / 4;
  if (fours > 0) addFours<<<(fours + 127) / 128, 128>>>((const float4 *)a, (const float4 *)b, (float4 *)c, fours);
  if (n % 4 > 0) addRest<<<1, n % 4>>>(a, b, c, 4 * fours);
}
