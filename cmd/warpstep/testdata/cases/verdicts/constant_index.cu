constexpr int TM = 4;

__global__ void writesPast(float *v) {
  float a[TM] = {};
  a[TM] = v[0];  // @write
  v[0] = a[0];
}

__global__ void readsPast(float *v, int n) {
  float a[TM];
  for (int i = 0; i < TM; i++) a[i] = v[i];
  if (threadIdx.x >= n) return;
  v[1] = a[0];
  v[0] = a[TM];  // @read
}

template <int N>
__device__ float fifth(const float (&a)[N]) {
  if (N < 5) return 0;
  return a[4];
}

__global__ void rightSinceDead(float *v, int n) {
  float a[TM] = {v[0]};
  if (TM > 4 && n > 0) a[4] = v[1];
  v[2] = TM > 5 ? a[5] : fifth(a);
  if (TM <= 6) return;
  v[0] = a[6];
}

__global__ void neverLaunched(float *v) {
  float a[TM] = {};
  v[0] = a[-1];
}

int main() {
  float *v;
  cudaMalloc(&v, 64);
  cudaMemset(v, 0, 64);
  writesPast<<<1, 1>>>(v);
  readsPast<<<1, 1>>>(v, 1);
  rightSinceDead<<<1, 1>>>(v, 1);
  return cudaDeviceSynchronize();
}

//: run FILE
//: exit 1
//: says out-of-bounds constant_index.cu:@write A constant index on this line is outside its array
//: says out-of-bounds constant_index.cu:@read A constant index
//: says FAIL 2 findings
