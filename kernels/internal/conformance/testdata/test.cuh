// A test is a kernel that one block of 64 threads runs. It reads 4096 random
// words from `in`, and each thread calls put() with every value to be compared.
// They are compared exactly, unless the name begins with a tolerance's prefix.
#pragma once
#include <stdint.h>
#include <string.h>

constexpr int THREADS = 64;
typedef unsigned long long u64;

struct Put {
  u64 *at;
  template <class T> __device__ void operator()(T value) {
    static_assert(sizeof(T) <= sizeof(u64), "put the parts");
    u64 bits = 0;
    memcpy(&bits, &value, sizeof value);
    *at = bits;
    at += THREADS;
  }
  template <class T, int N> __device__ void all(const T (&values)[N]) {
#pragma unroll
    for (int i = 0; i < N; i++) (*this)(values[i]);
  }
};

#define TEST(name)                                                                       \
  static __device__ __forceinline__ void name##_body(const unsigned *, Put, int, int);   \
  extern "C" __global__ void name(const unsigned *in, u64 *out) {                        \
    name##_body(in, Put{out + threadIdx.x}, threadIdx.x, threadIdx.x % 32);              \
  }                                                                                      \
  static __device__ __forceinline__ void name##_body(const unsigned *in, Put put, int t, int lane)

// Copies random words to shared memory.
template <int N> __device__ void fill(unsigned (&words)[N], const unsigned *in) {
  for (int i = threadIdx.x; i < N; i += THREADS) words[i] = in[i];
  __syncthreads();
}

__device__ inline unsigned shared_address(const void *p) { return __cvta_generic_to_shared(p); }
