#include <cstdio>
#include <vector>
__global__ void brighten(const unsigned short *pic, size_t pitch,
                         unsigned short *out, int w, int h) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  if (x < w && y < h) out[y * w + x] = pic[y * w + x] + 1;
}
int main() {
  int w = 640, h = 16;
  std::vector<unsigned short> a(w * h), b(w * h);
  unsigned short *pic, *out;
  size_t pitch;
  for (int i = 0; i < w * h; i++) a[i] = i;
  cudaMallocPitch(&pic, &pitch, w * 2, h);
  cudaMalloc(&out, w * h * 2);
  cudaMemcpy2D(pic, pitch, a.data(), w * 2, w * 2, h, cudaMemcpyHostToDevice);
  brighten<<<dim3(w / 32, h / 8), dim3(32, 8)>>>(pic, pitch, out, w, h);  // @launch
  cudaMemcpy(b.data(), out, w * h * 2, cudaMemcpyDeviceToHost);
  int wrong = 0;
  for (int i = 0; i < w * h; i++) wrong += b[i] != a[i] + 1;
  printf("pitch %zu, %d wrong\n", pitch, wrong);
  return wrong != 0;
}

//: run FILE
//: exit 1
//: says pitch_ignored.cu:@launch The rows of pic are pitch bytes apart
//: says FAIL 1 finding
//: never Fill the array
//: fix pic[y * w + x] => ((unsigned short *)((char *)pic + y * pitch))[x]
