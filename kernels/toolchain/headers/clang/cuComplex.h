// Complex numbers, as pairs whose x is the real part.
#pragma once
#include <cuda_runtime.h>

// Division and the modulus scale their operands, so that the squares do not overflow.
#define WS_COMPLEX(Complex, Pair, T, f)                                                                        \
  typedef Pair Complex;                                                                                        \
  static WS_BOTH Complex make_##Complex(T real, T imaginary) { return {real, imaginary}; }                     \
  static WS_BOTH T cuCreal##f(Complex z) { return z.x; }                                                       \
  static WS_BOTH T cuCimag##f(Complex z) { return z.y; }                                                       \
  static WS_BOTH Complex cuConj##f(Complex z) { return {z.x, -z.y}; }                                          \
  static WS_BOTH Complex cuCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }                    \
  static WS_BOTH Complex cuCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }                    \
  static WS_BOTH Complex cuCmul##f(Complex a, Complex b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
  static WS_BOTH Complex cuCfma##f(Complex a, Complex b, Complex c) { return cuCadd##f(cuCmul##f(a, b), c); }  \
  static WS_BOTH T cuCabs##f(Complex z) { return hypot##f(z.x, z.y); }                                         \
  static WS_BOTH Complex cuCdiv##f(Complex a, Complex b) {                                                     \
    T size = fabs(b.x) + fabs(b.y);                                                                            \
    Complex small = {b.x / size, b.y / size}, product = cuCmul##f({a.x / size, a.y / size}, cuConj##f(small)); \
    T norm = small.x * small.x + small.y * small.y;                                                            \
    return {product.x / norm, product.y / norm};                                                               \
  }
WS_COMPLEX(cuFloatComplex, float2, float, f)
WS_COMPLEX(cuDoubleComplex, double2, double, )

typedef cuFloatComplex cuComplex;
static WS_BOTH cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
static WS_BOTH cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return {z.x, z.y}; }
static WS_BOTH cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) { return {float(z.x), float(z.y)}; }
