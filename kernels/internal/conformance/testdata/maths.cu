#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math.h>

#include "test.cuh"

__constant__ double edges[16] = {0.0, -0.0, 1, -1, 0.5, 2, -2.5, 1e-40, 1e-310, 88.7, -104, 710, 1e10, 3e38, INFINITY, -INFINITY};

// The first pass has the edge values. The others are random, within ±1, ±8 and ±64.
template <class T> __device__ T argument(const unsigned *in, int pass, int index) {
  if (pass == 0 && index % THREADS < 16) return edges[index % THREADS];
  return (int)in[pass * 256 + index] * 0x1p-31 * (1 << 3 * pass);
}

#define FUNCTION(name, T, call)                                              \
  TEST(name) {                                                               \
    _Pragma("unroll 1") for (int pass = 0; pass < 3; pass++) {            \
      T x = argument<T>(in, pass, t), y = argument<T>(in, pass, 64 + t / 3); \
      (void)y, put(call);                                                    \
    }                                                                        \
  }
#define EXACT(name, call) FUNCTION(name##_float, float, call) FUNCTION(name##_double, double, call)
#define NEAR(name, call) FUNCTION(near32_##name, float, call) FUNCTION(near64_##name, double, call)

EXACT(divide, x / y)
EXACT(sqrt, sqrt(x))
EXACT(fmod, fmod(x, y))
EXACT(remainder, remainder(x, y))
EXACT(round, round(x))
EXACT(floor, floor(x) + ceil(y))
EXACT(rint, llrint(x) + (int)y)
EXACT(ldexp, ldexp(x, t * 5 - 160))
EXACT(nextafter, nextafter(x, y))
EXACT(extremes, fmax(fabs(x), y) * fmin(x, copysign(y, x)))
EXACT(classes, isnan(x / y) + 2 * isinf(x) + 4 * signbit(y) + 8 * isfinite(x * y))

NEAR(exp, exp(x))
NEAR(exp2, exp2(x))
NEAR(exp10, exp10(x))
NEAR(expm1, expm1(x))
NEAR(log, log(x))
NEAR(log2, log2(x))
NEAR(log10, log10(x))
NEAR(log1p, log1p(x))
NEAR(pow, pow(fabs(x), y))
NEAR(rsqrt, rsqrt(x))
NEAR(cbrt, cbrt(x))
NEAR(hypot, hypot(x, y))
NEAR(sin, sin(x))
NEAR(cos, cos(x))
NEAR(tan, tan(x))
NEAR(sinpi, sinpi(x))
NEAR(asin, asin(x))
NEAR(acos, acos(x))
NEAR(atan2, atan2(x, y))
NEAR(sinh, sinh(x))
NEAR(cosh, cosh(x))
NEAR(tanh, tanh(x))
NEAR(asinh, asinh(x))
NEAR(erf, erf(x))
NEAR(erfc, erfc(x))
NEAR(tgamma, tgamma(x))
FUNCTION(near32_fast_exp, float, __expf(x))
FUNCTION(near32_fast_divide, float, __fdividef(x, y))

template <class T, class Pair> __device__ void narrow_floats(const unsigned *in, Put &put, int t) {
  T a = argument<float>(in, 1, t), b = argument<float>(in, 1, t + 64), c = argument<float>(in, 0, t);
  put(a + b), put(a - c), put(a * b), put(-a), put(__habs(c)), put(__hfma(a, b, c)), put(__hmax(a, c));
  put(a < b), put((float)c), put((int)a), put(T(t * 77)), put(hfloor(a));
  Pair p(a, b), q(c, a);
  put(p + q), put(p * q), put(__hfma2(p, q, p)), put(__hgt2(p, q)), put(__lowhigh2highlow(p)), put(__high2float(q));
}

TEST(halves) { narrow_floats<half, half2>(in, put, t); }
TEST(bfloats) {
  narrow_floats<nv_bfloat16, nv_bfloat162>(in, put, t);
  put((int)__bfloat162char_rz(argument<float>(in, 2, t) * 3));
}

TEST(near16_half_functions) {
  half a = argument<float>(in, 1, t), b = argument<float>(in, 1, t + 64);
  put(a / b), put(hsqrt(a)), put(hexp(a)), put(hlog(a)), put(hrcp(a)), put(hsin(a));
}
