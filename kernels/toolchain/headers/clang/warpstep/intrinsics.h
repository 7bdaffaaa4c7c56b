// Arithmetic intrinsics. Most are one PTX instruction under another name.
#pragma once

// The letters are inline PTX's: h, r and l are integers of 16, 32 and 64 bits; f and d are floats.
#define WS_OP1(R, r, name, A, a, op) \
  WS_DEVICE R name(A x) { R out; asm(op " %0, %1;" : "=" #r(out) : #a(x)); return out; }
#define WS_OP2(T, t, name, op) \
  WS_DEVICE T name(T x, T y) { T out; asm(op " %0, %1, %2;" : "=" #t(out) : #t(x), #t(y)); return out; }
#define WS_OP3(T, t, name, op) \
  WS_DEVICE T name(T x, T y, T z) { T out; asm(op " %0, %1, %2, %3;" : "=" #t(out) : #t(x), #t(y), #t(z)); return out; }

#define WS_ROUNDED(T, t, type, suffix, mode)                               \
  WS_OP2(T, t, __##t##add_##suffix, "add." mode type)                      \
  WS_OP2(T, t, __##t##sub_##suffix, "sub." mode type)                      \
  WS_OP2(T, t, __##t##mul_##suffix, "mul." mode type)                      \
  WS_OP2(T, t, __##t##div_##suffix, "div." mode type)                      \
  WS_OP1(T, t, __##t##rcp_##suffix, T, t, "rcp." mode type)                \
  WS_OP1(T, t, __##t##sqrt_##suffix, T, t, "sqrt." mode type)
#define WS_CONVERT(name, I, i, type, suffix, mode)                                    \
  WS_OP1(I, i, __float2##name##_##suffix, float, f, "cvt." mode "i" type ".f32")      \
  WS_OP1(I, i, __double2##name##_##suffix, double, d, "cvt." mode "i" type ".f64")    \
  WS_OP1(float, f, __##name##2float_##suffix, I, i, "cvt." mode ".f32" type)          \
  WS_OP1(double, d, __##name##2double_##suffix, I, i, "cvt." mode ".f64" type)
#define WS_MODE(suffix, mode)                                                         \
  WS_ROUNDED(float, f, ".f32", suffix, mode)                                          \
  WS_ROUNDED(double, d, ".f64", suffix, mode)                                         \
  WS_OP3(float, f, __fmaf_##suffix, "fma." mode ".f32")                               \
  WS_OP3(double, d, __fma_##suffix, "fma." mode ".f64")                               \
  WS_OP1(float, f, __double2float_##suffix, double, d, "cvt." mode ".f32.f64")        \
  WS_CONVERT(int, int, r, ".s32", suffix, mode)                                       \
  WS_CONVERT(uint, unsigned, r, ".u32", suffix, mode)                                 \
  WS_CONVERT(ll, long long, l, ".s64", suffix, mode)                                  \
  WS_CONVERT(ull, unsigned long long, l, ".u64", suffix, mode)
WS_MODE(rn, "rn")
WS_MODE(rz, "rz")
WS_MODE(ru, "rp")
WS_MODE(rd, "rm")

// The fast forms. glibc declares some of these names for the host, hence static.
static WS_OP1(float, f, __exp2f, float, f, "ex2.approx.f32")
static WS_OP1(float, f, __log2f, float, f, "lg2.approx.f32")
static WS_OP1(float, f, __sinf, float, f, "sin.approx.f32")
static WS_OP1(float, f, __cosf, float, f, "cos.approx.f32")
static WS_OP1(float, f, __tanhf, float, f, "tanh.approx.f32")
WS_OP1(float, f, __saturatef, float, f, "cvt.sat.f32.f32")
WS_OP2(float, f, __fdividef, "div.approx.f32")
static WS_DEVICE float __expf(float x) { return __exp2f(x * 1.442695041f); }
static WS_DEVICE float __exp10f(float x) { return __exp2f(x * 3.321928095f); }
static WS_DEVICE float __logf(float x) { return __log2f(x) * 0.6931471806f; }
static WS_DEVICE float __log10f(float x) { return __log2f(x) * 0.3010299957f; }
static WS_DEVICE float __powf(float x, float y) { return __exp2f(y * __log2f(x)); }
static WS_DEVICE float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
static WS_DEVICE void __sincosf(float x, float *sine, float *cosine) { *sine = __sinf(x), *cosine = __cosf(x); }
WS_DEVICE float __frsqrt_rn(float x) { return 1 / __builtin_sqrt(x); }

WS_DEVICE int __float_as_int(float x) { return __warpstep::as<int>(x); }
WS_DEVICE unsigned __float_as_uint(float x) { return __warpstep::as<unsigned>(x); }
WS_DEVICE float __int_as_float(int x) { return __warpstep::as<float>(x); }
WS_DEVICE float __uint_as_float(unsigned x) { return __warpstep::as<float>(x); }
WS_DEVICE long long __double_as_longlong(double x) { return __warpstep::as<long long>(x); }
WS_DEVICE double __longlong_as_double(long long x) { return __warpstep::as<double>(x); }
WS_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
WS_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
WS_DEVICE double __hiloint2double(int hi, int lo) { return __warpstep::as<double>(int2{lo, hi}); }

WS_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
WS_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
WS_OP1(int, r, __clz, int, r, "clz.b32")
WS_OP1(int, r, __clzll, long long, l, "clz.b64")
WS_DEVICE int __ffs(int x) { return 32 - __clz(x & (0u - x)); }
WS_DEVICE int __ffsll(long long x) { return 64 - __clzll(x & -(unsigned long long)x); }
WS_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
WS_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
WS_DEVICE unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) { return __nvvm_prmt(x, y, selector & 0x7777); }
WS_OP3(unsigned, r, __fns, "fns.b32")
WS_OP3(unsigned, r, __funnelshift_l, "shf.l.wrap.b32")
WS_OP3(unsigned, r, __funnelshift_lc, "shf.l.clamp.b32")
WS_OP3(unsigned, r, __funnelshift_r, "shf.r.wrap.b32")
WS_OP3(unsigned, r, __funnelshift_rc, "shf.r.clamp.b32")
WS_OP2(int, r, __mul24, "mul24.lo.s32")
WS_OP2(unsigned, r, __umul24, "mul24.lo.u32")
WS_OP2(int, r, __mulhi, "mul.hi.s32")
WS_OP2(unsigned, r, __umulhi, "mul.hi.u32")
WS_OP2(long long, l, __mul64hi, "mul.hi.s64")
WS_OP2(unsigned long long, l, __umul64hi, "mul.hi.u64")
WS_OP3(int, r, __sad, "sad.s32")
WS_OP3(unsigned, r, __usad, "sad.u32")
WS_OP3(int, r, __dp4a, "dp4a.s32.s32")
WS_OP3(unsigned, r, __dp4a, "dp4a.u32.u32")
WS_DEVICE int __dp4a(char4 x, char4 y, int sum) { return __dp4a(__warpstep::as<int>(x), __warpstep::as<int>(y), sum); }
WS_DEVICE int __hadd(int x, int y) { return ((long long)x + y) >> 1; }
WS_DEVICE int __rhadd(int x, int y) { return ((long long)x + y + 1) >> 1; }
WS_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return ((long long)x + y) >> 1; }
WS_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return ((long long)x + y + 1) >> 1; }

// Two halves or four bytes at a time.
#define WS_VIDEO(name, op, then)                                               \
  WS_DEVICE unsigned name(unsigned x, unsigned y) {                            \
    unsigned out;                                                              \
    asm(op " %0, %1, %2, %3;" : "=r"(out) : "r"(x), "r"(y), "r"(0));           \
    return out then;                                                           \
  }
#define WS_VIDEO_TEST(n, s, type, ones, test)                                  \
  WS_VIDEO(__vset##test##s##n, "vset" #n type type "." #test, )                \
  WS_VIDEO(__vcmp##test##s##n, "vset" #n type type "." #test, *ones)
#define WS_VIDEO_SIGN(n, sign, type, ones)                                     \
  WS_VIDEO(__vadd##sign##s##n, "vadd" #n type type type ".sat", )              \
  WS_VIDEO(__vsub##sign##s##n, "vsub" #n type type type ".sat", )              \
  WS_VIDEO(__vavg##sign##n, "vavrg" #n type type type, )                       \
  WS_VIDEO(__vmin##sign##n, "vmin" #n type type type, )                        \
  WS_VIDEO(__vmax##sign##n, "vmax" #n type type type, )                        \
  WS_VIDEO(__vabsdiff##sign##n, "vabsdiff" #n type type type, )                \
  WS_VIDEO(__vsad##sign##n, "vabsdiff" #n type type type ".add", )             \
  WS_VIDEO_TEST(n, sign, type, ones, lt) WS_VIDEO_TEST(n, sign, type, ones, le) \
  WS_VIDEO_TEST(n, sign, type, ones, gt) WS_VIDEO_TEST(n, sign, type, ones, ge)
#define WS_VIDEO_WIDTH(n, ones)                                                \
  WS_VIDEO(__vadd##n, "vadd" #n ".u32.u32.u32", )                              \
  WS_VIDEO(__vsub##n, "vsub" #n ".u32.u32.u32", )                              \
  WS_VIDEO_TEST(n, , ".u32", ones, eq) WS_VIDEO_TEST(n, , ".u32", ones, ne)    \
  WS_VIDEO_SIGN(n, s, ".s32", ones) WS_VIDEO_SIGN(n, u, ".u32", ones)
WS_VIDEO_WIDTH(2, 0xffff)
WS_VIDEO_WIDTH(4, 0xff)
