
__global__ void addUp(double *sums, int n) {
  if (threadIdx.x < n) sums[threadIdx.x] = threadIdx.x;
}
int main() {
  int n = 100, side = 46341;
  double *sums, got[100] = {};
  char *image;
  cudaError_t error = cudaMalloc(&image, side * side);  // @overflow
  cudaMalloc(&sums, n * sizeof(float));  // @type
  addUp<<<1, 128>>>(sums, n);
  cudaMemcpy(got, sums, n * sizeof(float), cudaMemcpyDeviceToHost);
  return error || got[99] != 99;
}

//: run FILE
//: exit 1
//: says size_of_wrong_type.cu:@overflow The size of the allocation is negative
//: says size_of_wrong_type.cu:@type .* wrong element type
//: never Guard|Allocate the
//: fix sizeof(float) => sizeof(*sums)
//: fix side * side); => (size_t)side * side);
