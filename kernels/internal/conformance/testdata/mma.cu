#include "tensor.cuh"

#define LDMATRIX(suffix)                                                                                      \
  asm volatile("ldmatrix.sync.aligned.m8n8.x1" suffix ".shared.b16 {%0}, [%1];" : "=r"(r[0]) : "r"(at));        \
  asm volatile("ldmatrix.sync.aligned.m8n8.x2" suffix ".shared.b16 {%0,%1}, [%2];" : "=r"(r[1]), "=r"(r[2]) : "r"(at)); \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" suffix ".shared.b16 {%0,%1,%2,%3}, [%4];"                       \
               : "=r"(r[3]), "=r"(r[4]), "=r"(r[5]), "=r"(r[6]) : "r"(at));                                   \
  put.all(r)

TEST(load_matrices) {
  __shared__ __align__(16) unsigned words[1024];
  fill(words, in);
  unsigned at = shared_address(words + in[t + 1024] % 256 * 4), r[7];
  LDMATRIX("");
  LDMATRIX(".trans");
}

#define STMATRIX(suffix, registers)                                                               \
  fill(words, in + 1000);                                                                         \
  asm volatile("stmatrix.sync.aligned.m8n8" suffix ".shared.b16 [%0], " registers ";" ::"r"(at), \
               "r"(in[t]), "r"(in[t + 64]), "r"(in[t + 128]), "r"(in[t + 192]) : "memory");       \
  __syncthreads();                                                                                \
  for (int i = t; i < 256; i += THREADS) put(words[i]);                                           \
  __syncthreads()

TEST(store_matrices) {
  __shared__ __align__(16) unsigned words[256];
  unsigned at = shared_address(words + t * 5 % 64 * 4);
  STMATRIX(".x1", "{%1}");
  STMATRIX(".x2", "{%1,%2}");
  STMATRIX(".x4", "{%1,%2,%3,%4}");
  STMATRIX(".x1.trans", "{%1}");
  STMATRIX(".x2.trans", "{%1,%2}");
  STMATRIX(".x4.trans", "{%1,%2,%3,%4}");
}

TEST(transpose_matrix) {
  unsigned r;
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(r) : "r"(in[t]));
  put(r);
}

// Fills a register with elements.
template <class T> __device__ unsigned pack(const unsigned *words, T (*make)(unsigned)) {
  T elements[4 / sizeof(T)];
  for (int i = 0; i < 4 / sizeof(T); i++) elements[i] = make(words[i]);
  unsigned bits;
  memcpy(&bits, elements, 4);
  return bits;
}

// The operands are D, A, B and C, as registers drawn from %0-3, %4-7 and %8-9.
#define MMA(name, A, B, C, make, instruction, d, a_registers, b_registers)                        \
  TEST(name) {                                                                                    \
    unsigned a[4], b[2], c[4];                                                                    \
    for (int i = 0; i < 4; i++) {                                                                 \
      a[i] = pack<A>(in + t * 48 + i * 4, make), c[i] = pack<C>(in + t * 48 + 16 + i * 4, make);  \
      b[i / 2] = pack<B>(in + t * 48 + 32 + i * 4, make);                                         \
    }                                                                                             \
    asm volatile("mma.sync.aligned." instruction " " d "," a_registers "," b_registers "," d ";"  \
                 : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])                                 \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));             \
    put.all(c);                                                                                   \
  }
#define D2 "{%0,%1}"
#define D4 "{%0,%1,%2,%3}"
#define A1 "{%4}"
#define A2 "{%4,%5}"
#define A4 "{%4,%5,%6,%7}"
#define B1 "{%8}"
#define B2 "{%8,%9}"
typedef nv_bfloat16 bf16;
typedef signed char s8;
typedef unsigned char u8;

MMA(m16n8k8_f16, half, half, float, small, "m16n8k8.row.col.f32.f16.f16.f32", D4, A2, B1)
MMA(m16n8k16_f16, half, half, float, small, "m16n8k16.row.col.f32.f16.f16.f32", D4, A4, B2)
MMA(m16n8k8_f16_f16, half, half, half, small, "m16n8k8.row.col.f16.f16.f16.f16", D2, A2, B1)
MMA(m16n8k16_f16_f16, half, half, half, small, "m16n8k16.row.col.f16.f16.f16.f16", D2, A4, B2)
MMA(m16n8k8_bf16, bf16, bf16, float, small, "m16n8k8.row.col.f32.bf16.bf16.f32", D4, A2, B1)
MMA(m16n8k16_bf16, bf16, bf16, float, small, "m16n8k16.row.col.f32.bf16.bf16.f32", D4, A4, B2)
MMA(m16n8k4_tf32, float, float, float, small, "m16n8k4.row.col.f32.tf32.tf32.f32", D4, A2, B1)
MMA(m16n8k8_tf32, float, float, float, small, "m16n8k8.row.col.f32.tf32.tf32.f32", D4, A4, B2)
MMA(m8n8k16_s8, s8, s8, int, small, "m8n8k16.row.col.s32.s8.s8.s32", D2, A1, B1)
MMA(m16n8k16_s8_u8, s8, u8, int, small, "m16n8k16.row.col.s32.s8.u8.s32", D4, A2, B1)
MMA(m16n8k32_s8, s8, s8, int, small, "m16n8k32.row.col.s32.s8.s8.s32", D4, A4, B2)
MMA(m16n8k32_u8, u8, u8, int, small, "m16n8k32.row.col.satfinite.s32.u8.u8.s32", D4, A4, B2)
MMA(summed32_m16n8k16_f16, half, half, float, rough, "m16n8k16.row.col.f32.f16.f16.f32", D4, A4, B2)
MMA(summed32_m16n8k16_bf16, bf16, bf16, float, rough, "m16n8k16.row.col.f32.bf16.bf16.f32", D4, A4, B2)
MMA(summed32_m16n8k8_tf32, float, float, float, rough, "m16n8k8.row.col.f32.tf32.tf32.f32", D4, A4, B2)

// Double precision is a chain of fused multiply-adds, so any inputs compare exactly.
#define MMA64(shape, d, a_registers, b_registers)                                                                \
  TEST(shape##_f64) {                                                                                            \
    double v[10];                                                                                                \
    for (int i = 0; i < 10; i++) v[i] = (int)in[t * 10 + i] / 3e9;                                               \
    asm volatile("mma.sync.aligned." #shape ".row.col.f64.f64.f64.f64 " d "," a_registers "," b_registers "," d ";" \
                 : "+d"(v[0]), "+d"(v[1]), "+d"(v[2]), "+d"(v[3])                                                \
                 : "d"(v[4]), "d"(v[5]), "d"(v[6]), "d"(v[7]), "d"(v[8]), "d"(v[9]));                            \
    put(v[0]), put(v[1]), put(v[2]), put(v[3]);                                                                  \
  }
MMA64(m8n8k4, D2, A1, B1)
MMA64(m16n8k4, D4, A2, B1)
MMA64(m16n8k8, D4, A4, B2)
