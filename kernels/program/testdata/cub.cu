#include <cub/device/device_reduce.cuh>
#include <cstdio>

int main() {
  const int n = 5000;
  int *in, version;
  void *room = nullptr;
  size_t bytes;
  cudaMallocManaged(&in, (n + 1) * sizeof(int));
  for (int i = 0; i < n; i++) in[i] = 1;
  cub::DeviceReduce::Sum(room, bytes, in, in + n, n);
  cudaMalloc(&room, bytes);
  cub::DeviceReduce::Sum(room, bytes, in, in + n, n);
  cub::PtxVersion(version);
  cudaDeviceSynchronize();
  printf("%d %d\n", version, in[n]);
}
