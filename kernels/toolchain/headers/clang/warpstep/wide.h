// The number types that maths functions work in. Each function is a textbook formula,
// evaluated with many more digits than its result has and then rounded once:
// float's in double, and double's in Wide.
#pragma once

namespace __warpstep {

// Wide is the unrounded sum of two doubles, which has about 104 bits.
struct Wide {
  double hi, lo;
  WS_DEVICE Wide(double hi = 0, double lo = 0) : hi(hi), lo(lo) {}
  WS_DEVICE explicit operator double() const { return hi; }
};

// tidy moves all that fits into hi, which must be the larger.
WS_DEVICE Wide tidy(double hi, double lo) { return {hi + lo, lo - ((hi + lo) - hi)}; }

WS_DEVICE Wide operator-(Wide a) { return {-a.hi, -a.lo}; }
WS_DEVICE Wide operator+(Wide a, Wide b) {
  double sum = a.hi + b.hi, part = sum - a.hi;
  return tidy(sum, (a.hi - (sum - part)) + (b.hi - part) + (a.lo + b.lo));
}
WS_DEVICE Wide operator-(Wide a, Wide b) { return a + -b; }
WS_DEVICE Wide operator*(Wide a, Wide b) {
  double product = __builtin_fma(a.hi, b.hi, 0.0);  // a plain * might be fused into the next +
  return tidy(product, __builtin_fma(a.hi, b.hi, -product) + (a.hi * b.lo + a.lo * b.hi));
}
WS_DEVICE Wide operator/(Wide a, Wide b) {
  double quotient = a.hi / b.hi;
  return tidy(quotient, (__builtin_fma(-quotient, b.hi, a.hi) + a.lo - quotient * b.lo) / b.hi);
}

WS_DEVICE double root(double a) { return __builtin_sqrt(a); }
WS_DEVICE Wide root(Wide a) {
  double guess = root(a.hi);
  return guess == 0 ? Wide() : tidy(guess, (__builtin_fma(-guess, guess, a.hi) + a.lo) / (2 * guess));
}

WS_DEVICE double power2(int n) { return as<double>((long long)(n + 1023) << 52); }

// scale is a·2ⁿ. Only the last of its three steps can round.
WS_DEVICE double scale(double a, int n) {
  n = n < -2200 ? -2200 : n > 2200 ? 2200 : n;
  int last = n < -1000 ? -1000 : n > 1000 ? 1000 : n, rest = n - last;
  return a * power2(rest / 2) * power2(rest - rest / 2) * power2(last);
}
WS_DEVICE Wide scale(Wide a, int n) { return {scale(a.hi, n), scale(a.lo, n)}; }

// exponent is ⌊log₂|a|⌋, for a finite a other than zero.
WS_DEVICE int exponent(double a) {
  bool tiny = __builtin_fabs(a) < 0x1p-1022;
  return int(as<long long>(tiny ? a * 0x1p64 : a) >> 52 & 0x7ff) - (tiny ? 1087 : 1023);
}

template <class Real> WS_DEVICE Real constant(double hi, double lo) { return Real(Wide(hi, lo)); }
template <class Real> WS_DEVICE Real pi() { return constant<Real>(0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53); }
template <class Real> WS_DEVICE Real ln2() { return constant<Real>(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56); }
template <class Real> WS_DEVICE Real ln10() { return constant<Real>(0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53); }

}  // namespace __warpstep
