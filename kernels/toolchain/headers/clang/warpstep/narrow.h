// A 16-bit float WS_ONE, and its pair WS_TWO. This file is read once for half and once
// for bfloat16: they must be plain structs, since a kernel's name in PTX spells out its types.
#include "rounding.h"

// WS_EITHER runs an instruction if the target has it, and otherwise the formula.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= WS_NATIVE_FROM
#define WS_EITHER(T, Bits, t, formula, text, ...) \
  Bits out;                                       \
  asm(text : "=" #t(out) : __VA_ARGS__);          \
  return __warpstep::as<T>(out)
#else
#define WS_EITHER(T, Bits, t, formula, text, ...) return formula
#endif

struct alignas(2) WS_ONE {
  unsigned short __x;

  WS_ONE() = default;
  WS_BOTH WS_ONE(float x) : __x(narrow(x)) {}
  WS_BOTH WS_ONE(double x) : __x(narrow(x)) {}
  template <class T, class = __warpstep::If<__warpstep::IsInteger<T>, T>> WS_BOTH WS_ONE(T x) : __x(narrow(double(x))) {}
  // As templates, these leave the type trivial to copy.
  template <class = void> WS_BOTH WS_ONE(const volatile WS_ONE &other) : __x(other.__x) {}
  template <class = void> WS_BOTH void operator=(const WS_ONE &other) volatile { __x = other.__x; }
  template <class = void> WS_BOTH WS_ONE &operator=(const volatile WS_ONE &other) { return __x = other.__x, *this; }
  WS_BOTH operator float() const { return widen(__x); }
  WS_BOTH operator float() const volatile { return widen(__x); }

 private:
  using Format = __warpstep::Format<WS_FRACTION_BITS>;
  static WS_BOTH unsigned short narrow(float x) { WS_EITHER(short, short, h, Format::narrow(x), "cvt.rn." WS_PTX ".f32 %0, %1;", "f"(x)); }
  static WS_BOTH unsigned short narrow(double x) { WS_EITHER(short, short, h, Format::narrow(x), "cvt.rn." WS_PTX ".f64 %0, %1;", "d"(x)); }
  static WS_BOTH float widen(unsigned short x) { WS_EITHER(float, float, f, Format::widen(x), "cvt.f32." WS_PTX " %0, %1;", "h"(x)); }
};

struct alignas(4) WS_TWO {
  WS_ONE x, y;
  WS_TWO() = default;
  WS_BOTH WS_TWO(WS_ONE x, WS_ONE y) : x(x), y(y) {}
};

// Conversions.

WS_BOTH WS_ONE WS_NAME(__float2, )(float x) { return x; }
WS_BOTH WS_ONE WS_NAME(__float2, _rn)(float x) { return x; }
WS_BOTH WS_ONE WS_NAME(__double2, )(double x) { return x; }
WS_BOTH WS_ONE WS_NAME(__int2, _rn)(int x) { return x; }
WS_BOTH WS_ONE WS_NAME(__uint2, _rn)(unsigned x) { return x; }
WS_BOTH WS_ONE WS_NAME(__short2, _rn)(short x) { return x; }
WS_BOTH float WS_NAME(__, 2float)(WS_ONE x) { return x; }
WS_BOTH WS_ONE WS_NAME(__ushort_as_, )(unsigned short x) { return __warpstep::as<WS_ONE>(x); }
WS_BOTH WS_ONE WS_NAME(__short_as_, )(short x) { return __warpstep::as<WS_ONE>(x); }
WS_BOTH unsigned short WS_NAME(__, _as_ushort)(WS_ONE x) { return x.__x; }
WS_BOTH short WS_NAME(__, _as_short)(WS_ONE x) { return x.__x; }

WS_BOTH WS_TWO WS_NAME(make_, 2)(WS_ONE x, WS_ONE y) { return {x, y}; }
WS_BOTH WS_TWO WS_NAME(__float2, 2_rn)(float x) { return {x, x}; }
WS_BOTH WS_TWO WS_NAME(__floats2, 2_rn)(float x, float y) { return {x, y}; }
WS_BOTH WS_TWO WS_NAME(__float22, 2_rn)(float2 v) { return {v.x, v.y}; }
WS_BOTH float2 WS_NAME(__, 22float2)(WS_TWO v) { return {v.x, v.y}; }
WS_BOTH WS_ONE WS_NAME(__low2, )(WS_TWO v) { return v.x; }
WS_BOTH WS_ONE WS_NAME(__high2, )(WS_TWO v) { return v.y; }
WS_BOTH WS_TWO WS_NAME(__low2, 2)(WS_TWO v) { return {v.x, v.x}; }
WS_BOTH WS_TWO WS_NAME(__high2, 2)(WS_TWO v) { return {v.y, v.y}; }
WS_BOTH WS_TWO WS_NAME(__lows2, 2)(WS_TWO a, WS_TWO b) { return {a.x, b.x}; }
WS_BOTH WS_TWO WS_NAME(__highs2, 2)(WS_TWO a, WS_TWO b) { return {a.y, b.y}; }
WS_BOTH WS_TWO __lowhigh2highlow(WS_TWO v) { return {v.y, v.x}; }
WS_BOTH float __low2float(WS_TWO v) { return v.x; }
WS_BOTH float __high2float(WS_TWO v) { return v.y; }

// Arithmetic. A float has enough digits that rounding twice does no harm.

#define WS_WORD(v) "r"(__warpstep::as<unsigned>(v))
#define WS_ARITHMETIC(name, op, mode, suffix)                                                                 \
  WS_BOTH WS_ONE __h##name##suffix(WS_ONE a, WS_ONE b) {                                                      \
    WS_EITHER(WS_ONE, short, h, float(a) op float(b), #name mode "." WS_PTX " %0, %1, %2;", "h"(a.__x), "h"(b.__x)); \
  }                                                                                                           \
  WS_BOTH WS_TWO __h##name##2##suffix(WS_TWO a, WS_TWO b) {                                                   \
    WS_EITHER(WS_TWO, int, r, WS_TWO(__h##name(a.x, b.x), __h##name(a.y, b.y)), #name mode "." WS_PTX "x2 %0, %1, %2;", WS_WORD(a), WS_WORD(b)); \
  }
WS_ARITHMETIC(add, +, "", ) WS_ARITHMETIC(sub, -, "", ) WS_ARITHMETIC(mul, *, "", )
WS_ARITHMETIC(add, +, ".rn", _rn) WS_ARITHMETIC(sub, -, ".rn", _rn) WS_ARITHMETIC(mul, *, ".rn", _rn)

WS_BOTH WS_ONE __hfma(WS_ONE a, WS_ONE b, WS_ONE c) {
  WS_EITHER(WS_ONE, short, h, double(a) * double(b) + double(c), "fma.rn." WS_PTX " %0, %1, %2, %3;", "h"(a.__x), "h"(b.__x), "h"(c.__x));
}
WS_BOTH WS_TWO __hfma2(WS_TWO a, WS_TWO b, WS_TWO c) {
  WS_EITHER(WS_TWO, int, r, WS_TWO(__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)), "fma.rn." WS_PTX "x2 %0, %1, %2, %3;", WS_WORD(a), WS_WORD(b), WS_WORD(c));
}

#define WS_UNARY(where, one, two, formula)                          \
  where WS_ONE one(WS_ONE a) { float x = a; return formula; }       \
  where WS_TWO two(WS_TWO a) { return {one(a.x), one(a.y)}; }
#define WS_BINARY(one, two, formula)                                            \
  WS_BOTH WS_ONE one(WS_ONE a, WS_ONE b) { float x = a, y = b; return formula; } \
  WS_BOTH WS_TWO two(WS_TWO a, WS_TWO b) { return {one(a.x, b.x), one(a.y, b.y)}; }
WS_UNARY(WS_BOTH, __hneg, __hneg2, -x)
WS_UNARY(WS_BOTH, __habs, __habs2, __builtin_fabsf(x))
WS_BINARY(__hdiv, __h2div, x / y)
WS_BINARY(__hmin, __hmin2, __builtin_fminf(x, y))
WS_BINARY(__hmax, __hmax2, __builtin_fmaxf(x, y))

#define WS_OPERATOR(T, op, function)                                \
  WS_BOTH T operator op(const T &a, const T &b) { return function(a, b); } \
  WS_BOTH T &operator op##=(T &a, const T &b) { return a = function(a, b); }
WS_OPERATOR(WS_ONE, +, __hadd) WS_OPERATOR(WS_ONE, -, __hsub) WS_OPERATOR(WS_ONE, *, __hmul) WS_OPERATOR(WS_ONE, /, __hdiv)
WS_OPERATOR(WS_TWO, +, __hadd2) WS_OPERATOR(WS_TWO, -, __hsub2) WS_OPERATOR(WS_TWO, *, __hmul2) WS_OPERATOR(WS_TWO, /, __h2div)
WS_BOTH WS_ONE operator-(const WS_ONE &a) { return __hneg(a); }
#define WS_STEP(op, by)                                                    \
  WS_BOTH WS_ONE &operator op(WS_ONE &a) { return a += WS_ONE(by); }       \
  WS_BOTH WS_ONE operator op(WS_ONE &a, int) { WS_ONE old = a; return op a, old; }
WS_STEP(++, 1) WS_STEP(--, -1)
WS_BOTH WS_TWO operator-(const WS_TWO &a) { return __hneg2(a); }

// The comparison operators come from the conversion to float.
#define WS_COMPARE(name, test)                                                                        \
  WS_BOTH bool __h##name(WS_ONE a, WS_ONE b) { float x = a, y = b; return test; }                     \
  WS_BOTH WS_TWO __h##name##2(WS_TWO a, WS_TWO b) { return {float(__h##name(a.x, b.x)), float(__h##name(a.y, b.y))}; } \
  WS_BOTH bool __hb##name##2(WS_TWO a, WS_TWO b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
WS_COMPARE(eq, x == y) WS_COMPARE(ne, x < y || x > y) WS_COMPARE(lt, x < y) WS_COMPARE(le, x <= y) WS_COMPARE(gt, x > y) WS_COMPARE(ge, x >= y)
WS_BOTH bool __hisnan(WS_ONE a) { return __builtin_isnan(float(a)); }
WS_BOTH int __hisinf(WS_ONE a) { return __builtin_isinf_sign(float(a)); }

#ifdef __CUDA__

#define WS_THROUGH_FLOAT(name) WS_UNARY(WS_DEVICE, h##name, h2##name, name##f(x))
WS_THROUGH_FLOAT(floor) WS_THROUGH_FLOAT(ceil) WS_THROUGH_FLOAT(trunc) WS_THROUGH_FLOAT(rint) WS_THROUGH_FLOAT(sqrt)
WS_THROUGH_FLOAT(rsqrt) WS_THROUGH_FLOAT(exp) WS_THROUGH_FLOAT(exp2) WS_THROUGH_FLOAT(exp10) WS_THROUGH_FLOAT(log)
WS_THROUGH_FLOAT(log2) WS_THROUGH_FLOAT(log10) WS_THROUGH_FLOAT(sin) WS_THROUGH_FLOAT(cos) WS_THROUGH_FLOAT(tanh)
WS_UNARY(WS_DEVICE, hrcp, h2rcp, 1 / x)

WS_DEVICE int WS_NAME(__, 2int_rn)(WS_ONE x) { return __float2int_rn(x); }
WS_DEVICE int WS_NAME(__, 2int_rz)(WS_ONE x) { return __float2int_rz(x); }
WS_DEVICE int WS_NAME(__, 2int_ru)(WS_ONE x) { return __float2int_ru(x); }
WS_DEVICE int WS_NAME(__, 2int_rd)(WS_ONE x) { return __float2int_rd(x); }
WS_DEVICE signed char WS_NAME(__, 2char_rz)(WS_ONE x) { return max(-128, min(__float2int_rz(x), 127)); }

#define WS_ATOMIC_ADD(T, Bits, t, type)                                                                            \
  WS_DEVICE T atomicAdd(T *at, T value) {                                                                          \
    Bits old = __warpstep::as<Bits>(value);                                                                        \
    WS_ADD_AT(T, Bits, t, type);                                                                                   \
    return __warpstep::as<T>(old);                                                                                 \
  }
#if __CUDA_ARCH__ >= WS_NATIVE_FROM
#define WS_ADD_AT(T, Bits, t, type) asm volatile("atom.add.noftz." type " %0, [%1], %2;" : "=" #t(old) : "l"(at), #t(old) : "memory")
#else
#define WS_ADD_AT(T, Bits, t, type) \
  for (Bits seen = 0; (old = atomicCAS((Bits *)at, seen, __warpstep::as<Bits>(__warpstep::as<T>(seen) + value))) != seen;) seen = old
#endif
WS_ATOMIC_ADD(WS_ONE, unsigned short, h, WS_PTX)
WS_ATOMIC_ADD(WS_TWO, unsigned, r, WS_PTX "x2")

#endif

#undef WS_ONE
#undef WS_TWO
#undef WS_NAME
#undef WS_PTX
#undef WS_FRACTION_BITS
#undef WS_NATIVE_FROM
#undef WS_EITHER
#undef WS_ADD_AT
