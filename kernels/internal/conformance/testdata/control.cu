#include <assert.h>
#include <stdio.h>

#include "test.cuh"

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

// Each level has an array of its own in local memory.
__device__ __noinline__ unsigned nest(const unsigned *outer, int depth) {
  unsigned inner[3] = {outer[0] + depth, outer[1] * 3, outer[depth % 3]};
  return depth ? nest(inner, depth - 1) + inner[depth % 3] : inner[2];
}

TEST(recursion) { put(fibonacci(t % 11)), put(nest(in + t, t % 5)); }

__device__ __noinline__ int twice(int x) { return 2 * x; }
__device__ __noinline__ int square(int x) { return x * x; }
__device__ __noinline__ int collatz(int x) {
  int steps = 0;
  for (x++; x != 1; steps++) x = x % 2 ? 3 * x + 1 : x / 2;
  return steps;
}
__device__ int (*functions[3])(int) = {twice, square, collatz};

TEST(function_pointers) {
  put(functions[in[t] % 3](t)), put(functions[in[0] % 3](t));
  int (*volatile chosen)(int) = t % 2 ? twice : collatz;
  put(chosen(t));
}

struct Shape {
  __device__ virtual int area() const = 0;
};
struct Square : Shape {
  int side;
  __device__ Square(int s) : side(s) {}
  __device__ int area() const override { return side * side; }
};
struct Strip : Shape {
  __device__ int area() const override { return 7; }
};
__device__ __noinline__ int measure(const Shape &s) { return s.area(); }

TEST(virtual_calls) {
  Square a(t);
  Strip b;
  put(measure(in[t] % 2 ? (const Shape &)a : b));
}

struct Mixed {
  signed char small;
  double wide;
  short list[3];
  bool flag;
  float4 vector;
};
__device__ __noinline__ Mixed change(Mixed m, signed char by, bool negate, int index) {
  m.small += by, m.wide *= 2, m.list[index] = -m.list[index], m.flag ^= negate, m.vector.z += m.vector.x;
  return m;
}
__device__ __noinline__ signed char narrow(short x) { return x >> 3; }

TEST(structs_by_value) {
  Mixed m = {(signed char)in[t], t * 0.1, {(short)in[t + 1], 2, (short)t}, t % 3 == 0, {1.f * t, 2, 3, 4}};
  Mixed n = change(m, -t, t % 2, t % 3);
  put((int)n.small), put(n.wide), put.all(n.list), put(n.flag), put(n.vector.z), put(m.list[t % 3]);
  put((long long)narrow(in[t]));
}

TEST(switches) {
  unsigned x = in[t];
  for (int i = 0; i < 4; i++) {
    switch (in[t + 64 * i] % 13) {
    case 0: x += 5; break;
    case 1: x *= 7;  // and on
    case 2: x ^= 0x55; break;
    case 3: x = __brev(x); break;
    case 4: continue;
    case 5: x /= t + 1; break;
    case 6: x = in[x % 100]; break;
    case 7: x %= 1001; break;
    case 8: x = __popc(x); break;
    case 9: x <<= t % 9; break;
    case 11: return;
    default: x = ~x;
    }
    put(x);
  }
}

TEST(branch_table) {
  unsigned x = in[t];
  asm volatile("{ targets: .branchtargets one, two, three; brx.idx %1, targets;"
               "one: add.u32 %0, %0, 1; bra done; two: not.b32 %0, %0; three: shr.u32 %0, %0, 4; done: }"
               : "+r"(x) : "r"(t % 3));
  put(x);
}

TEST(loops) {
  unsigned sum = 0;
  for (int i = 0; i < t; i++) {
    if (in[i + t] % 5 == 0) continue;
    for (int j = 0; j < i % 4; j++) {
      sum += in[j * t];
      if (sum % 61 == 0) goto found;
    }
    if (sum % 37 == 1) break;
  }
  sum++;
found:
  put(sum);
}

TEST(assertion) {
  assert(t != 37 || in[t] != 0);
  put(in[t]);
}

TEST(wide_integers) {
  u64 a = ((const u64 *)in)[t], b = ((const u64 *)in)[t + 64] >> t | 1;
  unsigned __int128 product = (unsigned __int128)a * b - ((unsigned __int128)b << t);
  put((u64)product), put((u64)(product >> 64)), put((u64)(product / (b + 2)));
  put(a / b), put((long long)a % (long long)b), put((long long)a / 1000), put((int)a % 7), put((unsigned)a / 3);
  unsigned low, high;
  asm("sub.cc.u32 %0, %2, %3; subc.u32 %1, %3, %2;" : "=&r"(low), "=&r"(high) : "r"(in[t]), "r"(in[t + 1]));
  put(low), put(high);
  put(__hadd((int)a, (int)b)), put(__urhadd(a, b)), put(__ffsll(b << 7)), put(__byte_perm(a, b, t * 0x123));
}

TEST(packed_integers) {
  unsigned a = in[t], b = in[t + 64];
  put(__vadd2(a, b)), put(__vsub4(a, b)), put(__vmaxu4(a, b)), put(__vavgu2(a, b)), put(__vcmpgts4(a, b)), put(__vaddss2(a, b));
  put(__vsadu4(a, b)), put(__vabsdiffu4(a, b));
}

struct Arguments {
  const unsigned *in;
};
__device__ __noinline__ unsigned through(const Arguments &a, int i) { return a.in[i]; }

extern "C" __global__ void struct_parameter(Arguments a, u64 *out) { out[threadIdx.x] = through(a, threadIdx.x); }
extern "C" __global__ void constant_parameter(const __grid_constant__ Arguments a, u64 *out) { out[threadIdx.x] = through(a, threadIdx.x); }

TEST(special_registers) {
  unsigned r[7];
  asm("mov.u32 %0, %%laneid; mov.u32 %1, %%lanemask_lt; mov.u32 %2, %%lanemask_le; mov.u32 %3, %%lanemask_eq;"
      "mov.u32 %4, %%lanemask_ge; mov.u32 %5, %%lanemask_gt; mov.u32 %6, %%dynamic_smem_size;"
      : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]), "=r"(r[4]), "=r"(r[5]), "=r"(r[6]));
  put.all(r), put(warpSize), put(blockDim.x + blockDim.y + gridDim.z + blockIdx.y + threadIdx.z);
  __nanosleep(1);
}

TEST(printing) {
  if (t == 0) {
    int n = in[0];
    put(printf("plain, 100%% text\n"));
    put(printf("%d %i %u %x %X %o %c|\n", n, -7, n, n, n, n, 'w'));
    printf("[%5d] [%-5d] [%05d] [%+d] [% d] [%.3d] [%#x] [%#o] [%08.3d] [%.0d]\n", 42, 42, -42, 42, 42, 7, 255, 8, 5, 0);
    printf("%ld %lld %llu %llx %hd %hu\n", -1l << 40, -1ll, ~0ull, 1ull << 63, 70000, -1);
    printf("%f %.2f %10.3f %-10.1f| %+.0f %#.0f %lf\n", 1.5f, 2.675, -3.14159, 0.25, 2.5, 3.0, 1e15);
    printf("%e %.2E %g %g %g %G %.10g %#g %g\n", 12345.678, 1e-300, 100000.0, 1e6, 0.00001234, 1e-10, 1.0 / 3, 2.0, 0.0);
    printf("%a %A\n", 1.5, -0.1);
    printf("%f %F %e %g %6f|\n", 1 / (double)t, 1 / (double)t, -1 / (double)t, __longlong_as_double(0x7ff8ull << 48), 1 / (double)t);
    printf("[%s] [%8s] [%-8s] [%.2s] [%3c] %p\n", "text", "right", "left", "cut", 'x', (void *)0x1234);
    printf("[%*d] [%-*d] [%s] [%p]\n", 4, 7, 4, 7, (char *)0, (void *)0);
  }
  __syncthreads();
  if (t < 32 && t % 8 == 1) printf("lane %d of a warp\n", t);
}
