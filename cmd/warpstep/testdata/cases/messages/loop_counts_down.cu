__global__ void walk(const float *src, float *dst, int n) {
  __shared__ float stage[32];
  float s = 0;
  for (int t = 0; t < n; t--) {  // @loop
    stage[threadIdx.x] = src[threadIdx.x];
    __syncthreads();
    s += stage[t];
    __syncthreads();
  }
  dst[threadIdx.x] = s;
}
int main() {
  float *a, *b;
  cudaMalloc(&a, 128);
  cudaMalloc(&b, 128);
  float h[32];
  for (int i = 0; i < 32; i++) h[i] = i;
  cudaMemcpy(a, h, 128, cudaMemcpyHostToDevice);
  walk<<<1, 32>>>(a, b, 4);
  cudaMemcpy(h, b, 128, cudaMemcpyDeviceToHost);
  return h[31] != 6;
}

//: run FILE
//: exit 1
//: says element -1 of stage, before the start of stage. The index is negative. It is in the loop on line @loop. The loop runs the wrong way
//: says Fix: Step the counter towards its bound
//: never Make the
//: fix t--) => t++)
