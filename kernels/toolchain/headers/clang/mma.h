// WMMA: a warp multiplies small matrices on the Tensor Cores. Each function picks
// one of clang's built-in functions, and each of those is one instruction.
#pragma once
#include "cuda_bf16.h"

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision { struct tf32; }
enum layout_t { mem_row_major, mem_col_major };

template <class Use, int Rows, int Columns, int Depth, class T, class Layout = void> struct fragment;

// A lane's share of a matrix. The built-in functions see it as words.
template <class T, int Count> struct alignas(8) __share {
  typedef T element_type;
  typedef T storage_element_type;
  enum { num_elements = Count, num_storage_elements = Count };
  T x[Count];
};

template <class T, int Count> WS_DEVICE void fill_fragment(__share<T, Count> &f, const __warpstep::If<true, T> &value) {
#pragma unroll
  for (int i = 0; i < Count; i++) f.x[i] = value;
}

WS_DEVICE float __float_to_tf32(float x) {
  unsigned bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
  return __uint_as_float(bits);
}

#define WS_OPERAND(Use, M, N, K, Tag, T, Count, Word, load)                                               \
  template <class Layout> struct fragment<Use, M, N, K, Tag, Layout> : __share<T, Count> {};              \
  template <class Layout> WS_DEVICE void load_matrix_sync(fragment<Use, M, N, K, Tag, Layout> &f, const T *at, unsigned stride) { \
    load((Word *)f.x, (const Word *)at, stride, __is_same(Layout, col_major));                            \
  }

#define WS_SUMS(M, N, K, T, Count, Word, load, store)                                                     \
  template <> struct fragment<accumulator, M, N, K, T> : __share<T, Count> {};                            \
  WS_DEVICE void load_matrix_sync(fragment<accumulator, M, N, K, T> &f, const T *at, unsigned stride, layout_t layout) { \
    if (layout == mem_row_major) load((Word *)f.x, (const Word *)at, stride, 0);                          \
    else load((Word *)f.x, (const Word *)at, stride, 1);                                                  \
  }                                                                                                       \
  WS_DEVICE void store_matrix_sync(T *at, const fragment<accumulator, M, N, K, T> &f, unsigned stride, layout_t layout) { \
    if (layout == mem_row_major) store((Word *)at, (Word *)f.x, stride, 0);                               \
    else store((Word *)at, (Word *)f.x, stride, 1);                                                       \
  }

// Only integer products can saturate.
#define WS_PRODUCT(M, N, K, Tag, Word, D, DWord, C, CWord, multiply)                                      \
  template <class LayoutA, class LayoutB>                                                                             \
  WS_DEVICE void mma_sync(fragment<accumulator, M, N, K, D> &d, const fragment<matrix_a, M, N, K, Tag, LayoutA> &a, \
                          const fragment<matrix_b, M, N, K, Tag, LayoutB> &b, const fragment<accumulator, M, N, K, C> &c, bool saturate = false) { \
    constexpr int Layouts = 2 * __is_same(LayoutA, col_major) + __is_same(LayoutB, col_major);                        \
    if (__is_same(D, int) && saturate) multiply((DWord *)d.x, (Word *)a.x, (Word *)b.x, (CWord *)c.x, Layouts, __is_same(D, int)); \
    else multiply((DWord *)d.x, (Word *)a.x, (Word *)b.x, (CWord *)c.x, Layouts, 0);                      \
  }

#define WS_BYTES(M, N, shape, T, type)                                                                    \
  WS_OPERAND(matrix_a, M, N, 16, T, T, M / 2, int, __imma_##shape##_ld_a_##type)                          \
  WS_OPERAND(matrix_b, M, N, 16, T, T, N / 2, int, __imma_##shape##_ld_b_##type)                          \
  WS_PRODUCT(M, N, 16, T, int, int, int, int, int, __imma_##shape##_mma_##type)

#define WS_SHAPE(M, N, shape)                                                                             \
  WS_SUMS(M, N, 16, half, 8, int, __hmma_##shape##_ld_c_f16, __hmma_##shape##_st_c_f16)                   \
  WS_SUMS(M, N, 16, float, 8, float, __hmma_##shape##_ld_c_f32, __hmma_##shape##_st_c_f32)                \
  WS_SUMS(M, N, 16, int, 8, int, __imma_##shape##_ld_c, __imma_##shape##_st_c_i32)                        \
  WS_OPERAND(matrix_a, M, N, 16, half, half, 16, int, __hmma_##shape##_ld_a)                              \
  WS_OPERAND(matrix_b, M, N, 16, half, half, 16, int, __hmma_##shape##_ld_b)                              \
  WS_PRODUCT(M, N, 16, half, int, half, int, half, int, __hmma_##shape##_mma_f16f16)                      \
  WS_PRODUCT(M, N, 16, half, int, half, int, float, float, __hmma_##shape##_mma_f16f32)                   \
  WS_PRODUCT(M, N, 16, half, int, float, float, half, int, __hmma_##shape##_mma_f32f16)                   \
  WS_PRODUCT(M, N, 16, half, int, float, float, float, float, __hmma_##shape##_mma_f32f32)                \
  WS_OPERAND(matrix_a, M, N, 16, nv_bfloat16, nv_bfloat16, M / 2, int, __mma_bf16_##shape##_ld_a)         \
  WS_OPERAND(matrix_b, M, N, 16, nv_bfloat16, nv_bfloat16, N / 2, int, __mma_bf16_##shape##_ld_b)         \
  WS_PRODUCT(M, N, 16, nv_bfloat16, int, float, float, float, float, __mma_bf16_##shape##_mma_f32)        \
  WS_BYTES(M, N, shape, signed char, s8)                                                                  \
  WS_BYTES(M, N, shape, unsigned char, u8)

WS_SHAPE(16, 16, m16n16k16)
WS_SHAPE(32, 8, m32n8k16)
WS_SHAPE(8, 32, m8n32k16)

WS_SUMS(16, 16, 8, float, 8, float, __mma_tf32_m16n16k8_ld_c, __mma_m16n16k8_st_c_f32)
WS_OPERAND(matrix_a, 16, 16, 8, precision::tf32, float, 4, int, __mma_tf32_m16n16k8_ld_a)
WS_OPERAND(matrix_b, 16, 16, 8, precision::tf32, float, 4, int, __mma_tf32_m16n16k8_ld_b)
WS_PRODUCT(16, 16, 8, precision::tf32, int, float, float, float, float, __mma_tf32_m16n16k8_mma_f32)

WS_SUMS(8, 8, 4, double, 2, double, __dmma_m8n8k4_ld_c, __dmma_m8n8k4_st_c_f64)
WS_OPERAND(matrix_a, 8, 8, 4, double, double, 1, double, __dmma_m8n8k4_ld_a)
WS_OPERAND(matrix_b, 8, 8, 4, double, double, 1, double, __dmma_m8n8k4_ld_b)
WS_PRODUCT(8, 8, 4, double, double, double, double, double, double, __dmma_m8n8k4_mma_f64)

}  // namespace nvcuda::wmma
