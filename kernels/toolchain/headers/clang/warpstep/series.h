// The few series that all other maths functions are made of. Real is double or Wide.
// Arguments are finite and in range: formulas.h sees to the rest.
#pragma once
#include "wide.h"

// These are long, so clang decides whether to inline them.
#define WS_FORMULA template <class Real> __device__ __attribute__((nodebug))

namespace __warpstep {

// So many terms give a double over 40 good bits, and a Wide over 80.
template <class Real> constexpr int Terms = sizeof(Real) == sizeof(double) ? 10 : 18;

// expSeries is eˣ − 1, for |x| < 0.35.
WS_FORMULA Real expSeries(Real x) {
  Real sum = 1;
#pragma unroll
  for (int k = Terms<Real>; k > 1; k--) sum = 1 + x * sum * (Real(1) / k);
  return x * sum;
}

// expOf is eˣ·2ⁿ.
WS_FORMULA Real expOf(Real x, int n = 0) {
  if (__builtin_fabs(double(x)) > 1000) return double(x) > 0 ? __builtin_inf() : 0;
  double k = __builtin_rint(double(x) * 1.4426950408889634);
  return scale(1 + expSeries(x - ln2<Real>() * k), int(k) + n);
}

WS_FORMULA Real expm1Of(Real x) { return __builtin_fabs(double(x)) < 0.34 ? expSeries(x) : expOf(x) - 1; }

// oddSeries is 1 + q/3 + q²/5 + …, for |q| < 0.04.
WS_FORMULA Real oddSeries(Real q) {
  Real sum = 0;
#pragma unroll
  for (int k = Terms<Real> - 1; k >= 0; k--) sum = Real(1) / (2 * k + 1) + q * sum;
  return sum;
}

// logSeries is ln(1 + x), for −0.3 < x < 0.5.
WS_FORMULA Real logSeries(Real x) {
  Real s = x / (2 + x);
  return 2 * s * oddSeries(s * s);
}

WS_FORMULA Real logOf(Real x) {
  int n = exponent(double(x));
  n += scale(double(x), -n) > 1.42;
  return ln2<Real>() * n + logSeries(scale(x, -n) - 1);
}

WS_FORMULA Real log1pOf(Real x) { return __builtin_fabs(double(x)) < 0.25 ? logSeries(x) : logOf(1 + x); }

// atanOf takes 0 ≤ x ≤ 1, and halves the angle twice.
WS_FORMULA Real atanOf(Real x) {
  for (int i = 0; i < 2; i++) x = x / (1 + root(1 + x * x));
  return 4 * x * oddSeries(-(x * x));
}

// angleOf is the angle of the point (x, y), for y ≥ 0.
WS_FORMULA Real angleOf(Real y, Real x) {
  bool left = __builtin_signbit(double(x));
  if (left) x = -x;
  bool steep = double(y) > double(x);
  Real ratio = steep ? x / y : double(y) == 0 ? Real(0) : y / x, angle = double(ratio) < 0x1p-60 ? ratio : atanOf(ratio);
  if (steep) angle = 0.5 * pi<Real>() - angle;
  return left ? pi<Real>() - angle : angle;
}

// An Angle is so many quarter turns, and a rest within ±π/4.
template <class Real> struct Angle {
  int quarters;
  Real rest;
};

// sineOf is the sine of the angle after some more quarter turns.
WS_FORMULA Real sineOf(Angle<Real> angle, int more = 0) {
  int quarters = angle.quarters + more;
  Real square = angle.rest * angle.rest, sum = 1;
#pragma unroll
  for (int k = Terms<Real> * 2 / 3 * 2; k > 0; k -= 2)
    sum = 1 - square * sum * (quarters & 1 ? Real(1) / (k * (k - 1)) : Real(1) / (k * (k + 1)));
  if (!(quarters & 1)) sum = sum * angle.rest;
  return quarters & 2 ? -sum : sum;
}

// hugeAngle multiplies x by just those bits of 2/π that affect the last turn.
WS_FORMULA Angle<Real> hugeAngle(double x) {
  using Word = unsigned long long;
  static const Word TwoOverPi[] = {
      0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
      0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
      0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea,
      0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab, 0xf0cfbc209af4361d,
  };
  int first = exponent(x) + 10;  // counted from the table's start: the bit worth two quarters
  Word digits = scale(x, 52 - exponent(x));
  unsigned __int128 turns = 0;  // all its bits follow the point
  for (int i = 0; i < 3; i++) {
    const Word *at = TwoOverPi + first / 64 + i;
    unsigned __int128 product = (unsigned __int128)digits * (at[0] << first % 64 | at[1] >> 1 >> (63 - first % 64));
    turns += i == 0 ? product << 64 : i == 1 ? product : product >> 64;
  }
  __int128 rest = turns << 2;
  Real quarter = Real(double((long long)(rest >> 80))) * 0x1p-48 + double(Word(rest >> 32) << 16 >> 16) * 0x1p-96 + double(unsigned(rest)) * 0x1p-128;
  return {int(turns >> 126) + (rest < 0), quarter * (0.5 * pi<Real>())};
}

// radians takes x ≥ 0, and π/2 in three pieces.
WS_FORMULA Angle<Real> radians(double x) {
  if (x > 0x1p30) return hugeAngle<Real>(x);
  double k = __builtin_rint(x * 0.6366197723675814);
  return {int(k), __builtin_fma(-k, 0x1.921fb54442d18p+0, x) - Real(k) * 0x1.1a62633145c07p-54 + k * 0x1.f1976b7ed8fbcp-110};
}

// halfTurns is the angle π·x.
WS_FORMULA Angle<Real> halfTurns(double x) {
  if (__builtin_fabs(x) > 0x1p53) x = 0;
  double k = __builtin_rint(2 * x);
  return {int((long long)k & 3), pi<Real>() * (x - k / 2)};
}

// erfSeries is erf(x), for |x| < 2.5.
WS_FORMULA Real erfSeries(double x) {
  Real square = Real(x) * x, sum = 1;
#pragma unroll 1
  for (int k = Terms<Real> * 3; k > 0; k--) sum = 1 + square * sum / (k + 0.5);
  return 2 * expOf(-square) * sum / root(pi<Real>()) * x;
}

// erfcFraction is erfc(x), for 2.5 ≤ x < 30, as a continued fraction.
WS_FORMULA double erfcFraction(double x) {
  Real rest = x;
#pragma unroll 1
  for (int k = Terms<Real> * 3; k > 0; k--) rest = x + Real(0.5 * k) / rest;
  return scale(double(expOf(-(Real(x) * x), 200) / (rest * root(pi<Real>()))), -200);
}

// logGammaOf takes 0 < x < 10³⁰⁰. Stirling's series holds once x is moved up to 32.
WS_FORMULA Real logGammaOf(Real x) {
  Real steps = 1;
  for (; double(x) < 32; x = x + 1) steps = steps * x;
  Real r = 1 / x, q = r * r;
  Real tail = Real(1) / 1188 - q * (691.0 / 360360 - double(q) / 156);
  Real series = r * (Real(1) / 12 - q * (Real(1) / 360 - q * (Real(1) / 1260 - q * (Real(1) / 1680 - q * tail))));
  return (x - 0.5) * logOf(x) - x + 0.5 * logOf(2 * pi<Real>()) + series - logOf(steps);
}

}  // namespace __warpstep
