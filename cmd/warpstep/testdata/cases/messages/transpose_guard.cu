#include <cstdio>
#include <vector>
__global__ void flip(const float *src, float *dst, int high, int wide) {
  __shared__ float sq[32][33];
  int c = blockIdx.x * 32 + threadIdx.x, r = blockIdx.y * 32 + threadIdx.y;
  for (int d = 0; d < 32; d += 8)
    if (c < wide && r + d < high)
      sq[threadIdx.y + d][threadIdx.x] = src[(r + d) * wide + c];
  __syncthreads();
  for (int d = 0; d < 32; d += 8)
    if (c < wide && r + d < high)
      dst[(r + d) * wide + c] = sq[threadIdx.x][threadIdx.y + d];  // @store
}
int main(int argc, char **) {
  int high = argc > 1 ? 64 : 50, wide = argc > 1 ? 96 : 70, n = high * wide;
  float *src, *dst;
  std::vector<float> h(n), t(n);
  for (int i = 0; i < n; i++) h[i] = i;
  cudaMalloc(&src, n * 4);
  cudaMalloc(&dst, n * 4);
  cudaMemcpy(src, h.data(), n * 4, cudaMemcpyHostToDevice);
  flip<<<dim3((wide + 31) / 32, (high + 31) / 32), dim3(32, 8)>>>(src, dst,
                                                                  high, wide);
  cudaMemcpy(t.data(), dst, n * 4, cudaMemcpyDeviceToHost);
  int wrong = 0;
  for (int r = 0; r < high; r++)
    for (int c = 0; c < wide; c++) wrong += t[c * high + r] != h[r * wide + c];
  printf("%d wrong\n", wrong);
  return wrong != 0;
}

//: run FILE
//: exit 1
//: says on line @store. It is copied there unchanged, so that store's bounds check and index let through an element that the stores to sq leave out
//: never Fix:
