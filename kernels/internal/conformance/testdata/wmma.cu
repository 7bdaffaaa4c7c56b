#include <mma.h>

#include "tensor.cuh"

using namespace nvcuda::wmma;

constexpr int STRIDE = 48, CELLS = 32 * STRIDE;

// Shows which lane holds what: each element's bits are its row, and then its column, in memory.
template <class T, class Load> __device__ void trace(Load load) {
  __shared__ __align__(32) T matrix[CELLS];
#pragma unroll 1
  for (int pass = 0; pass < 2; pass++) {
#pragma unroll 1
    for (int i = threadIdx.x; i < CELLS; i += THREADS) {
      u64 bits = pass ? i % STRIDE : i / STRIDE;
      memcpy(matrix + i, &bits, sizeof(T));
    }
    __syncthreads();
    load(matrix);
    __syncthreads();
  }
}

template <class Use, int M, int N, int K, class Tag, class T, class Layout> __device__ void operand(Put &put) {
  trace<T>([&](const T *matrix) {
    fragment<Use, M, N, K, Tag, Layout> f;
    load_matrix_sync(f, matrix, STRIDE);
    for (int i = 0; i < f.num_elements; i++) put(f.x[i]);
  });
}

template <int M, int N, int K, class T> __device__ void sums(Put &put, layout_t layout) {
  trace<T>([&](const T *matrix) {
    fragment<accumulator, M, N, K, T> f;
    load_matrix_sync(f, matrix, STRIDE, layout);
    for (int i = 0; i < f.num_elements; i++) put(f.x[i]);
  });
}

// The first warp multiplies from shared memory, and stores to global memory.
template <int M, int N, int K, class Tag, class T, class Sum, class LayoutA, class LayoutB>
__device__ void multiply(const unsigned *in, Put &put, layout_t layout) {
  __shared__ __align__(32) T inputs[CELLS + 96];
  __shared__ __align__(32) Sum start[CELLS];
#pragma unroll 1
  for (int i = threadIdx.x; i < CELLS + 96; i += THREADS) {
    inputs[i] = small<T>(in[i]);
    if (i < CELLS) start[i] = small<Sum>(in[2048 + i]);
  }
  __syncthreads();
  if (threadIdx.x < 32) {
    fragment<matrix_a, M, N, K, Tag, LayoutA> a;
    fragment<matrix_b, M, N, K, Tag, LayoutB> b;
    fragment<accumulator, M, N, K, Sum> c;
    load_matrix_sync(a, inputs, STRIDE), load_matrix_sync(b, inputs + 96, STRIDE), load_matrix_sync(c, start, STRIDE, layout);
    mma_sync(c, a, b, c);
    store_matrix_sync((Sum *)(put.at - threadIdx.x), c, layout == mem_row_major ? N : M, layout);
  }
}

#define OPERANDS(M, N, K, name, Tag, T)                                                  \
  TEST(m##M##n##N##k##K##_##name##_a_row) { operand<matrix_a, M, N, K, Tag, T, row_major>(put); } \
  TEST(m##M##n##N##k##K##_##name##_a_col) { operand<matrix_a, M, N, K, Tag, T, col_major>(put); } \
  TEST(m##M##n##N##k##K##_##name##_b_row) { operand<matrix_b, M, N, K, Tag, T, row_major>(put); } \
  TEST(m##M##n##N##k##K##_##name##_b_col) { operand<matrix_b, M, N, K, Tag, T, col_major>(put); }
#define SUMS(M, N, K, name, T)                                              \
  TEST(m##M##n##N##k##K##_##name##_c_row) { sums<M, N, K, T>(put, mem_row_major); } \
  TEST(m##M##n##N##k##K##_##name##_c_col) { sums<M, N, K, T>(put, mem_col_major); }
#define PRODUCTS(M, N, K, name, Tag, T, Sum)                                                 \
  TEST(m##M##n##N##k##K##_##name##_product) {                                                \
    multiply<M, N, K, Tag, T, Sum, row_major, col_major>(in, put, mem_row_major);            \
  }                                                                                          \
  TEST(m##M##n##N##k##K##_##name##_transposed_product) {                                     \
    multiply<M, N, K, Tag, T, Sum, col_major, row_major>(in, put, mem_col_major);            \
  }
#define SHAPE(M, N, K)                                      \
  OPERANDS(M, N, K, f16, half, half)                        \
  OPERANDS(M, N, K, bf16, nv_bfloat16, nv_bfloat16)         \
  OPERANDS(M, N, K, s8, signed char, signed char)           \
  SUMS(M, N, K, f16, half)                                  \
  SUMS(M, N, K, f32, float)                                 \
  SUMS(M, N, K, s32, int)                                   \
  PRODUCTS(M, N, K, f16_f16, half, half, half)              \
  PRODUCTS(M, N, K, f16_f32, half, half, float)             \
  PRODUCTS(M, N, K, bf16, nv_bfloat16, nv_bfloat16, float)  \
  PRODUCTS(M, N, K, s8, signed char, signed char, int)      \
  PRODUCTS(M, N, K, u8, unsigned char, unsigned char, int)

SHAPE(16, 16, 16)
SHAPE(32, 8, 16)
SHAPE(8, 32, 16)
OPERANDS(16, 16, 8, tf32, precision::tf32, float)
SUMS(16, 16, 8, f32, float)
PRODUCTS(16, 16, 8, tf32, precision::tf32, float, float)
OPERANDS(8, 8, 4, f64, double, double)
SUMS(8, 8, 4, f64, double)
PRODUCTS(8, 8, 4, f64, double, double, double)
