// The assembler may fuse a multiplication into an addition, unless either names a
// rounding. These show when it does.
#include <cuda_fp16.h>

#include "test.cuh"

// The operands %2 to %5 are random, %6 is true for most threads, and %0 and %1 are results.
#define FUSION(name, T, constraint, type, code)                                                   \
  TEST(name) {                                                                                    \
    T v[4], r = 0, s = 0;                                                                         \
    for (int i = 0; i < 4; i++) v[i] = (int)in[t + 64 * i] / 3e9;                                 \
    asm volatile("{ .reg ." type " p, q; .reg .pred g; setp.ne.u32 g, %6, 0; " code " }"          \
                 : "+" constraint(r), "+" constraint(s)                                           \
                 : constraint(v[0]), constraint(v[1]), constraint(v[2]), constraint(v[3]), "r"(in[t] % 8)); \
    put(r), put(s);                                                                               \
  }
#define SINGLE(name, code) FUSION(name, float, "f", "f32", code)

SINGLE(product_first, "mul.f32 p, %2, %3; add.f32 %0, p, %4;")
SINGLE(product_second, "mul.f32 p, %2, %3; add.f32 %0, %4, p;")
SINGLE(minus_product, "mul.f32 p, %2, %3; sub.f32 %0, %4, p;")
SINGLE(product_minus, "mul.f32 p, %2, %3; sub.f32 %0, p, %4;")
SINGLE(rounded_product, "mul.rn.f32 p, %2, %3; add.f32 %0, p, %4;")
SINGLE(rounded_sum, "mul.f32 p, %2, %3; add.rn.f32 %0, p, %4;")
SINGLE(sum_of_products, "mul.f32 p, %2, %3; mul.f32 q, %4, %5; add.f32 %0, p, q;")
SINGLE(difference_of_products, "mul.f32 p, %2, %3; mul.f32 q, %4, %5; sub.f32 %0, p, q;")
SINGLE(difference_reversed, "mul.f32 p, %2, %3; mul.f32 q, %4, %5; sub.f32 %0, q, p;")
SINGLE(product_added_twice, "mul.f32 p, %2, %3; add.f32 %0, p, %4; sub.f32 %1, %5, p;")
SINGLE(product_also_kept, "mul.f32 %1, %2, %3; sub.f32 %0, %4, %1;")
SINGLE(negated_product, "mul.f32 p, %2, %3; neg.f32 q, p; add.f32 %0, q, %4;")
SINGLE(product_by_constant, "mul.f32 p, %2, 0f3DCCCCCD; sub.f32 %0, %4, p;")
SINGLE(flushed, "mul.ftz.f32 p, %2, %3; sub.ftz.f32 %0, %4, p;")
SINGLE(factor_overwritten, "mov.f32 q, %2; mul.f32 p, q, %3; mov.f32 q, %5; sub.f32 %0, q, p;")
SINGLE(guarded_sum, "mul.f32 p, %2, %3; @g sub.f32 %0, %4, p;")
FUSION(doubles, double, "d", "f64", "mul.f64 p, %2, %3; sub.f64 %0, p, %4;")

TEST(from_source) {
  float a = (int)in[t] / 3e9f, b = (int)in[t + 64] / 3e9f, c = (int)in[t + 128] / 3e9f, d = (int)in[t + 192] / 3e9f;
  put(a * b - c * d), put(d - a * c), put(b * b + a * d + c), put(__fadd_rn(__fmul_rn(a, a), b));
}

TEST(halves) {
  half a = (int)in[t] / 3e9f, b = (int)in[t + 64] / 3e9f, c = (int)in[t + 128] / 3e9f;
  put(a * b + c), put(half2(a, b) * half2(c, c) - half2(b, a));
}
