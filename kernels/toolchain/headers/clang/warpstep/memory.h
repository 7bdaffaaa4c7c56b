// Address spaces, fences, atomics, and loads and stores with a cache hint.
#pragma once

WS_DEVICE void __threadfence_block() { asm volatile("membar.cta;" ::: "memory"); }
WS_DEVICE void __threadfence() { asm volatile("membar.gl;" ::: "memory"); }
WS_DEVICE void __threadfence_system() { asm volatile("membar.sys;" ::: "memory"); }

#define WS_SPACE(Name, name, ptx, number)                                                                       \
  WS_DEVICE unsigned __is##Name(const void *at) { return __nvvm_isspacep_##ptx(at); }                           \
  WS_DEVICE size_t __cvta_generic_to_##name(const void *at) {                                                   \
    return (size_t)(const __attribute__((address_space(number))) void *)at;                                     \
  }                                                                                                             \
  WS_DEVICE void *__cvta_##name##_to_generic(size_t at) { return (void *)(__attribute__((address_space(number))) void *)at; }
WS_SPACE(Global, global, global, 1)
WS_SPACE(Shared, shared, shared, 3)
WS_SPACE(Constant, constant, const, 4)
WS_SPACE(Local, local, local, 5)

#define WS_ATOMIC_IN(name, scope, T, t, op)                                                              \
  WS_DEVICE T name(T *at, T value) {                                                                     \
    T old;                                                                                               \
    asm volatile("atom" scope op " %0, [%1], %2;" : "=" #t(old) : "l"(at), #t(value) : "memory");        \
    return old;                                                                                          \
  }
#define WS_SWAP_IN(name, scope, T, t, op)                                                                \
  WS_DEVICE T name(T *at, T expected, T value) {                                                         \
    T old;                                                                                               \
    asm volatile("atom" scope op " %0, [%1], %2, %3;" : "=" #t(old) : "l"(at), #t(expected), #t(value) : "memory"); \
    return old;                                                                                          \
  }
#define WS_SUBTRACT_IN(name, scope, T, t, op)                                                            \
  WS_DEVICE T name(T *at, T value) {                                                                     \
    T old;                                                                                               \
    asm volatile("atom" scope op " %0, [%1], %2;" : "=" #t(old) : "l"(at), #t(0u - value) : "memory");   \
    return old;                                                                                          \
  }
#define WS_SCOPES(IN, name, ...) IN(name, "", __VA_ARGS__) IN(name##_block, ".cta", __VA_ARGS__) IN(name##_system, ".sys", __VA_ARGS__)
#define WS_ATOMIC(...) WS_SCOPES(WS_ATOMIC_IN, __VA_ARGS__)
#define WS_INTEGER_ATOMICS(T, t, sign, bits)                                                             \
  WS_ATOMIC(atomicMin, T, t, ".min." sign bits) WS_ATOMIC(atomicMax, T, t, ".max." sign bits)            \
  WS_ATOMIC(atomicAnd, T, t, ".and.b" bits) WS_ATOMIC(atomicOr, T, t, ".or.b" bits)                      \
  WS_ATOMIC(atomicXor, T, t, ".xor.b" bits)
// CUDA has none of these for a signed long long.
#define WS_WORD_ATOMICS(T, t, sign, bits)                                                                \
  WS_INTEGER_ATOMICS(T, t, sign, bits) WS_ATOMIC(atomicExch, T, t, ".exch.b" bits)                       \
  WS_ATOMIC(atomicAdd, T, t, ".add.u" bits) WS_SCOPES(WS_SWAP_IN, atomicCAS, T, t, ".cas.b" bits)
WS_WORD_ATOMICS(int, r, "s", "32")
WS_WORD_ATOMICS(unsigned, r, "u", "32")
WS_INTEGER_ATOMICS(long long, l, "s", "64")
WS_WORD_ATOMICS(unsigned long long, l, "u", "64")
WS_SCOPES(WS_SUBTRACT_IN, atomicSub, int, r, ".add.u32")
WS_SCOPES(WS_SUBTRACT_IN, atomicSub, unsigned, r, ".add.u32")
WS_SCOPES(WS_SWAP_IN, atomicCAS, unsigned short, h, ".cas.b16")
WS_ATOMIC(atomicInc, unsigned, r, ".inc.u32")
WS_ATOMIC(atomicDec, unsigned, r, ".dec.u32")
WS_ATOMIC(atomicAdd, float, f, ".add.f32")
WS_ATOMIC(atomicAdd, double, d, ".add.f64")
WS_ATOMIC(atomicExch, float, f, ".exch.b32")
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
// On the card too, each element is atomic by itself.
WS_DEVICE float2 atomicAdd(float2 *at, float2 v) { return {atomicAdd(&at->x, v.x), atomicAdd(&at->y, v.y)}; }
WS_DEVICE float4 atomicAdd(float4 *at, float4 v) {
  return {atomicAdd(&at->x, v.x), atomicAdd(&at->y, v.y), atomicAdd(&at->z, v.z), atomicAdd(&at->w, v.w)};
}
#endif

// A value of any type moves in one instruction of its size.
#define WS_LOAD(name, op, clobber...)                                                              \
  template <class T> WS_DEVICE T name(const T *pointer) {                                                \
    size_t at = __cvta_generic_to_global(pointer);                                                       \
    uint4 v;                                                                                             \
    if constexpr (sizeof(T) == 1) asm volatile(op ".u8 %0, [%1];" : "=r"(v.x) : "l"(at) : clobber);          \
    else if constexpr (sizeof(T) == 2) asm volatile(op ".u16 %0, [%1];" : "=r"(v.x) : "l"(at) : clobber);    \
    else if constexpr (sizeof(T) == 4) asm volatile(op ".u32 %0, [%1];" : "=r"(v.x) : "l"(at) : clobber);    \
    else if constexpr (sizeof(T) == 8) asm volatile(op ".v2.u32 {%0, %1}, [%2];" : "=r"(v.x), "=r"(v.y) : "l"(at) : clobber); \
    else asm volatile(op ".v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "l"(at) : clobber); \
    static_assert(sizeof(T) <= 16 && 16 % sizeof(T) == 0, "no load is of this size");                    \
    T value;                                                                                             \
    __builtin_memcpy(&value, &v, sizeof value);                                                          \
    return value;                                                                                        \
  }
WS_LOAD(__ldg, "ld.global.nc")
WS_LOAD(__ldca, "ld.global.ca", "memory")
WS_LOAD(__ldcg, "ld.global.cg", "memory")
WS_LOAD(__ldcs, "ld.global.cs", "memory")
WS_LOAD(__ldlu, "ld.global.lu", "memory")
WS_LOAD(__ldcv, "ld.global.cv", "memory")

#define WS_STORE(name, op)                                                                               \
  template <class T> WS_DEVICE void name(T *pointer, __warpstep::If<16 % sizeof(T) == 0, T> value) {     \
    size_t at = __cvta_generic_to_global(pointer);                                                       \
    uint4 v = {};                                                                                        \
    __builtin_memcpy(&v, &value, sizeof value);                                                          \
    if constexpr (sizeof(T) == 1) asm volatile(op ".u8 [%0], %1;" ::"l"(at), "r"(v.x) : "memory");       \
    else if constexpr (sizeof(T) == 2) asm volatile(op ".u16 [%0], %1;" ::"l"(at), "r"(v.x) : "memory"); \
    else if constexpr (sizeof(T) == 4) asm volatile(op ".u32 [%0], %1;" ::"l"(at), "r"(v.x) : "memory"); \
    else if constexpr (sizeof(T) == 8) asm volatile(op ".v2.u32 [%0], {%1, %2};" ::"l"(at), "r"(v.x), "r"(v.y) : "memory"); \
    else asm volatile(op ".v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(at), "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w) : "memory"); \
  }
WS_STORE(__stwb, "st.global.wb")
WS_STORE(__stcg, "st.global.cg")
WS_STORE(__stcs, "st.global.cs")
WS_STORE(__stwt, "st.global.wt")
