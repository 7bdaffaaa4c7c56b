// Each mistake is undefined behaviour, which an optimizer could remove.
__global__ void nullPointer(float *out) {
  float *missing = nullptr;
  *out = *missing;
}
__global__ void neverWritten(float *out) {
  __shared__ float tile[32];
  out[threadIdx.x] = tile[threadIdx.x];  // @tile
}
__global__ void neverSet(float *out, int n) {
  float most;
  for (int i = 0; i < n; i++) most = fmaxf(most, out[i]);
  out[0] = most;
}
int main(int, char **argv) {
  float *out;
  cudaMalloc(&out, 128);
  cudaMemset(out, 0, 128);
  if (*argv[1] == 'n') nullPointer<<<1, 1>>>(out);
  if (*argv[1] == 's') neverWritten<<<1, 32>>>(out);
  if (*argv[1] == 'v') neverSet<<<1, 1>>>(out, 32);
  cudaDeviceSynchronize();
}
//: run FILE -- null
//: exit 1
//: run FILE -- shared
//: exit 1
//: says uninitialized \S+:@tile\b
//: run FILE -- variable
//: exit 1
//: says uninitialized
