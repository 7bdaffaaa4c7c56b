// The vector types. Their alignment decides how wide a load or store can be.
#pragma once

#define WS_VECTORS(name, T)                                                          \
  struct name##1 { T x; };                                                           \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                 \
  struct name##3 { T x, y, z; };                                                     \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };      \
  WS_BOTH name##1 make_##name##1(T x) { return {x}; }                                \
  WS_BOTH name##2 make_##name##2(T x, T y) { return {x, y}; }                        \
  WS_BOTH name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                \
  WS_BOTH name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

WS_VECTORS(char, signed char)
WS_VECTORS(uchar, unsigned char)
WS_VECTORS(short, short)
WS_VECTORS(ushort, unsigned short)
WS_VECTORS(int, int)
WS_VECTORS(uint, unsigned)
WS_VECTORS(long, long)
WS_VECTORS(ulong, unsigned long)
WS_VECTORS(longlong, long long)
WS_VECTORS(ulonglong, unsigned long long)
WS_VECTORS(float, float)
WS_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  WS_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  WS_BOTH constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  WS_BOTH constexpr operator uint3() const { return {x, y, z}; }
};

// glibc has these, and so programs use them without a thought.
typedef unsigned int uint;
typedef unsigned short ushort;
typedef unsigned long ulong;
