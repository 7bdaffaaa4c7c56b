__global__ void walk(const float *src, float *dst, int n, int at) {
  __shared__ float stage[32];
  stage[threadIdx.x] = src[threadIdx.x];
  float s = 0;
  __syncthreads();
  for (int t = 0; t < 32; t++) s += stage[at] * stage[threadIdx.x];  // @read
  dst[threadIdx.x] = s;
}
int main() {
  float *a, *b;
  cudaMalloc(&a, 128);
  cudaMalloc(&b, 128);
  cudaMemset(a, 0, 128);
  walk<<<1, 32>>>(a, b, 4, -1);
  cudaDeviceSynchronize();
}

//: run FILE
//: exit 1
//: says out-of-bounds line_of_hoisted_load.cu:@read .* element -1 of stage
//: never Fix:
