#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cuda/atomic>

#include "test.cuh"

// Each thread has a cell to itself, since the order of contended atomics is open.
template <class T, class F> __device__ __forceinline__ void alone(u64 *cell, Put &put, T start, F atomic) {
  *(T *)cell = start;
  put(atomic((T *)cell));
  put(*(T *)cell);
}

#define ALONE(T, start, call) alone<T>(cell, put, start, [=](T *p) { return call; })

__device__ __forceinline__ void each_kind(u64 *cell, const unsigned *in, Put &put, int t) {
  unsigned a = in[t], b = in[t + 64];
  u64 x = ((const u64 *)in)[t + 64], y = ((const u64 *)in)[t + 128];
  ALONE(unsigned, a, atomicAdd(p, b)), ALONE(int, a, atomicSub(p, b)), ALONE(u64, x, atomicAdd(p, y));
  ALONE(int, a, atomicMin(p, (int)b)), ALONE(unsigned, a, atomicMin(p, b)), ALONE(long long, x, atomicMin(p, (long long)y));
  ALONE(int, a, atomicMax(p, (int)b)), ALONE(unsigned, a, atomicMax(p, b)), ALONE(u64, x, atomicMax(p, y));
  ALONE(unsigned, a, atomicAnd(p, b)), ALONE(unsigned, a, atomicOr(p, b)), ALONE(u64, x, atomicXor(p, y));
  ALONE(unsigned, a % 4, atomicInc(p, b % 4)), ALONE(unsigned, a % 4, atomicDec(p, b % 4));
  ALONE(unsigned, a, atomicExch(p, b)), ALONE(u64, x, atomicExch(p, y));
  ALONE(unsigned, a, atomicCAS(p, a + t % 2, b)), ALONE(u64, x, atomicCAS(p, x + ((u64)(t % 2) << 40), y));
  ALONE(unsigned short, a, atomicCAS(p, (unsigned short)(a + t % 2), (unsigned short)b));
  ALONE(unsigned, a, atomicAdd_block(p, b)), ALONE(unsigned, a, atomicAdd_system(p, b));

  // No NaNs, and subnormal numbers in every fourth thread.
  unsigned keep = t % 4 ? 0x81ffffff : 0x80ffffff, scale = t % 4 ? 0x3e000000 : 0;
  ALONE(float, __uint_as_float(a & keep | scale), atomicAdd(p, __uint_as_float(b & keep | scale)));
  ALONE(double, (int)a / 3.0, atomicAdd(p, (int)b / 7.0));
  ALONE(half, __ushort_as_half(a & 0x8fff), atomicAdd(p, __ushort_as_half(b & 0x8fff)));
  ALONE(half2, __floats2half2_rn(t, 0.3f), atomicAdd(p, __floats2half2_rn(0.1f, -t)));
  ALONE(nv_bfloat16, __float2bfloat16(t), atomicAdd(p, __float2bfloat16(0.3f)));
  ALONE(nv_bfloat162, __floats2bfloat162_rn(t, 0.3f), atomicAdd(p, __floats2bfloat162_rn(0.1f, -t)));
}

__device__ u64 global_cells[THREADS];

TEST(global_alone) { each_kind(global_cells + t, in, put, t); }

TEST(shared_alone) {
  __shared__ u64 cells[THREADS];
  each_kind(cells + t, in, put, t);
}

__device__ __forceinline__ void contend(unsigned *cells, const unsigned *in, Put &put, int t) {
  cells[t] = t == 9 || t == 11 ? ~0u : 0;
  __syncthreads();
  atomicAdd(cells + in[t] % 8, 1);
  atomicMax(cells + 8, in[t]), atomicMin(cells + 9, in[t]), atomicXor(cells + 10, in[t]);
  atomicAnd(cells + 11, ~(1u << t % 20)), atomicInc(cells + 12, 9), atomicAdd((float *)cells + 13, t * 0.5f);
  asm volatile("red.add.u32 [%0], %1;" ::"l"(cells + 14), "r"(in[t]) : "memory");
  for (unsigned seen = 0, old; (old = atomicCAS(cells + 15, seen, seen + t)) != seen;) seen = old;
  cuda::atomic_ref<unsigned, cuda::thread_scope_block> counter(cells[16]);
  counter.fetch_add(2), counter.fetch_or(1, cuda::memory_order_relaxed);
  cells[32 + atomicAdd(cells + 17, 1) % 32] = 5;
  __syncthreads();
  put(cells[t]), put(counter.load());
}

__device__ unsigned global_counters[THREADS];

TEST(global_contended) { contend(global_counters, in, put, t); }

TEST(shared_contended) {
  __shared__ unsigned counters[THREADS];
  contend(counters, in, put, t);
}

// Lanes of one warp wait for each other here, which works from Volta on.
TEST(spin_lock) {
  __shared__ int lock;
  __shared__ volatile int total;
  if (t == 0) lock = 0, total = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) {}
  __threadfence_block();
  total = total + t;
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  put((int)total);
}
