#include <cstdio>
#include <cuda/atomic>
__device__ cuda::atomic<int, cuda::thread_scope_device> total{0};
__global__ void k(int *flag, float *sum, long long *most) {
  __shared__ cuda::atomic<unsigned, cuda::thread_scope_block> count;
  if (threadIdx.x == 0) count.store(0, cuda::std::memory_order_relaxed);
  __syncthreads();
  count++;
  cuda::atomic_ref<int, cuda::thread_scope_device> lock(flag[0]);
  cuda::atomic_ref<float>(*sum).fetch_add(0.5f, cuda::memory_order_relaxed);
  cuda::atomic_ref<long long>(*most).fetch_min(-(long long)threadIdx.x,
                                               cuda::memory_order_acq_rel);
  __syncthreads();
  if (threadIdx.x) return;
  for (int free = 0; !lock.compare_exchange_weak(
           free, 1, cuda::memory_order_acquire, cuda::memory_order_relaxed);)
    free = 0;
  flag[1] += count.load(cuda::memory_order_acquire) + warpSize;
  lock.store(0, cuda::memory_order_release);
  cuda::atomic_thread_fence(cuda::memory_order_release,
                            cuda::thread_scope_block);
  total = 3;
  total |= 4;
}
int main() {
  int *f;
  float *s;
  long long *m;
  cudaMallocManaged(&f, 8);
  cudaMallocManaged(&s, 4);
  cudaMallocManaged(&m, 8);
  f[0] = f[1] = *s = *m = 0;
  k<<<3, 64>>>(f, s, m);
  cudaDeviceSynchronize();
  cuda::atomic_ref<int> onHost(f[1]);
  onHost += 2;
  printf("%d %g %lld\n", onHost.load(), *s, *m);
  return !(f[1] == 290 && *s == 96 && *m == -63);
}
//: run FILE
//: says 290 96 -63
