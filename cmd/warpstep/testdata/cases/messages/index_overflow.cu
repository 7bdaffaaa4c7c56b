#include <cstdio>
__global__ void stamp(char *pool, int pages, int pageBytes) {
  int page = blockIdx.x * blockDim.x + threadIdx.x;
  if (page < pages) pool[page * pageBytes] = 1;
}
int main() {
  int pages = 2100, pageBytes = 1 << 20;
  char *pool, got = 0;
  if (cudaMalloc(&pool, (size_t)pages * pageBytes)) return 3;
  stamp<<<(pages + 127) / 128, 128>>>(pool, pages, pageBytes);
  cudaMemcpy(&got, pool + (size_t)(pages - 1) * pageBytes, 1,
             cudaMemcpyDeviceToHost);
  printf("%d\n", got);
  return got != 1;
}

//: run FILE
//: exit 1
//: says The index overflows int: 2,147,483,648 does not fit.* Fix: Compute the index in size_t
//: never [Gg]uard
//: fix pool[page * => pool[(size_t)page *
