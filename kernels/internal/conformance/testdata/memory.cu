#include "test.cuh"

template <class T> __device__ T element(const void *base, int i) { return static_cast<const T *>(base)[i]; }

__device__ __forceinline__ void loads(const void *p, Put &put, int t) {
  put((long long)element<signed char>(p, t));
  put((int)element<signed char>(p, t + 64));
  put((unsigned)element<unsigned char>(p, t * 3));
  put((long long)element<short>(p, t + 1));
  put((int)element<short>(p, t * 2));
  put((u64)element<unsigned short>(p, t + 70));
  put((long long)element<int>(p, 63 - t));
  put((u64)element<unsigned>(p, t + 65));
  put(element<u64>(p, t));
  char4 c = element<char4>(p, t + 3);
  put(c.x + c.y * 3 + c.z * 5 + c.w * 7);
  uchar2 u = element<uchar2>(p, t + 9);
  put(u.x - u.y);
  short4 s = element<short4>(p, t + 2);
  put(s.x + s.y * 3 + s.z * 5 + s.w * 7);
  int4 i = element<int4>(p, t / 2);
  put(i.x), put(i.y), put(i.z), put(i.w);
  longlong2 l = element<longlong2>(p, t);
  put(l.x), put(l.y);
}

TEST(global_loads) { loads(in, put, t); }

TEST(shared_loads) {
  __shared__ __align__(16) unsigned words[256];
  fill(words, in);
  loads(words, put, t);
}

TEST(cached_loads) {
  put(__ldg(in + t)), put(__ldca(in + t + 1)), put(__ldcg(in + t + 2)), put(__ldcs(in + t + 3));
  put(__ldlu(in + t + 4)), put(__ldcv(in + t + 5)), put((int)__ldg((const signed char *)in + t));
  put(__ldg((const float4 *)in + t).z), put(*(const volatile unsigned *)(in + t));
  asm volatile("prefetch.global.L2 [%0];" ::"l"(in));
  __stcg(put.at, 1ull), __stcs(put.at + THREADS, 2ull), __stwt(put.at + 2 * THREADS, 3ull);
  __threadfence_block(), __threadfence(), __threadfence_system();
}

TEST(narrow_stores) {
  __shared__ __align__(16) unsigned words[512];
  fill(words, in);
  unsigned v = in[600 + t];
  ((char *)words)[t * 3] = v;
  ((short *)words)[128 + t * 2] = v;
  ((uchar4 *)words)[128 + t] = make_uchar4(v, v >> 3, v >> 5, 9);
  ((short2 *)words)[255 - t] = make_short2(v >> 7, -2);
  ((uint4 *)words)[64 + t] = make_uint4(v, ~v, t, 7);
  __syncthreads();
  for (int i = t; i < 512; i += THREADS) put(words[i]);
  ((char *)put.at)[t % 8] = v;
  ((short *)(put.at + THREADS))[t % 4] = v;
}

TEST(local_arrays) {
  unsigned words[40];
  signed char bytes[16];
  for (int i = 0; i < 40; i++) words[i] = in[t + i];
  for (int i = 0; i < 16; i++) bytes[i] = in[t * 2 + i];
  for (int i = 0; i < 8; i++) {
    words[in[i * 64 + t] % 40] += bytes[in[t + i] % 16];
    put(words[in[i * 64 + t + 1] % 40]);
  }
}

struct Entry {
  char tag;
  double weight;
  short pair[2];
};
__constant__ float coefficients[5] = {1.5f, -2.f, 0.25f};
__constant__ Entry entries[2] = {{'a', 0.1, {-1, 2}}, {'z', -3e100, {300, -400}}};
__device__ int primes[6] = {2, 3, 5, 7, 11, 13};
__device__ int *into_primes[2] = {primes + 4, primes + 1};
__device__ const char *greeting = "hello, warp";
__device__ unsigned zeroed[THREADS];

TEST(variables) {
  put(coefficients[t % 5]), put(coefficients[1]);
  put(entries[t % 2].tag), put(entries[t % 2].weight), put((int)entries[t % 2].pair[t / 2 % 2]);
  put(primes[t % 6]), put(*into_primes[t % 2]), put(greeting[t % 12]), put(zeroed[t]);
  zeroed[t] = in[t];
  __syncthreads();
  put(zeroed[63 - t]);
}

__device__ __noinline__ unsigned read(const unsigned *p) { return *p; }
__device__ __noinline__ void add_to(unsigned *p, unsigned v) { *p += v; }
__device__ __noinline__ int space(const void *p) { return __isGlobal(p) + 2 * __isShared(p) + 4 * __isLocal(p) + 8 * __isConstant(p); }
__constant__ unsigned squares[4] = {0, 1, 4, 9};

TEST(generic_pointers) {
  __shared__ unsigned words[THREADS];
  fill(words, in + 100);
  unsigned mine[4] = {in[t], 1, 2, 3};
  const unsigned *any[4] = {in + t, words + t, mine + t / 4 % 4, squares + t / 4 % 4};
  put(read(any[t % 4])), put(space(any[t % 4]));
  add_to(t % 2 ? words + t : mine + t / 2 % 4, 1000);
  put(words[t]), put.all(mine);
}

TEST(dynamic_shared) {
  extern __shared__ unsigned dynamic[];
  __shared__ unsigned fixed[THREADS];
  dynamic[t] = in[t], fixed[t] = ~in[t];
  __syncthreads();
  put(dynamic[t ^ 33]), put(fixed[t ^ 33]);
}

TEST(copies) {
  char buffer[48];
  memset(buffer, t, sizeof buffer);
  memcpy(buffer + t % 5, (const char *)in + t, 20 + t % 7);
  for (int i = 0; i < 48; i += 5) put(buffer[i]);
}

template <int BYTES> __device__ void copy_async(void *to, const void *from, int present) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared_address(to)), "l"(from), "n"(BYTES), "r"(present) : "memory");
}

TEST(async_groups) {
  __shared__ __align__(16) unsigned words[1024];
  fill(words, in + 2000);
  copy_async<4>(words + t, in + t, t % 2 * 4);
  asm volatile("cp.async.commit_group;");
  copy_async<8>(words + 64 + t * 2, in + t * 4, t % 9);
  asm volatile("cp.async.commit_group;");
  copy_async<16>(words + 256 + t * 4, in + t * 8, t % 17);
  asm volatile("cp.async.commit_group;");
  asm volatile("cp.async.wait_group 2;" ::: "memory");
  put(words[t]);
  asm volatile("cp.async.wait_group 1;" ::: "memory");
  put(words[64 + t * 2]);
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(shared_address(words + 512 + t * 4)), "l"(in + 252 - t * 4) : "memory");
  asm volatile("{ .reg .pred p; setp.eq.s32 p, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, p; }" ::"r"(shared_address(words + 768 + t * 4)), "l"(in + t * 4), "r"(t % 3) : "memory");
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  for (int i = t; i < 1024; i += THREADS) put(words[i]);
}

#include <cuda_pipeline.h>

TEST(async_pipeline) {
  __shared__ uint4 stages[2][THREADS];
  __pipeline_memcpy_async(&stages[0][t], (const uint4 *)in + t, 16);
  __pipeline_commit();
  for (int k = 1; k < 6; k++) {
    __pipeline_memcpy_async(&stages[k % 2][t], (const uint4 *)in + k * THREADS + t, 16, k == 3 ? 8 : 0);
    __pipeline_commit();
    __pipeline_wait_prior(1);
    __syncthreads();
    put(stages[(k - 1) % 2][63 - t].w);
    __syncthreads();
  }
  __pipeline_wait_prior(0);
}
