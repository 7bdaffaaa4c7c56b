// Each kernel's name ends in the number of threads that its launch comment must give it.
#include "constants.cuh"

#ifdef BIG
#define T 64
#else
#define T 2
#endif
// launch: grid(1) block(T)
__global__ void conditional_2(float *x) {}

#undef T
#define T (1 + 2)
__global__ void redefined_3(float *x) {}
#undef T

enum { FOUR = 4, FIVE };
enum class Side : short { Long = 6 };
// launch: grid(1) block(FIVE + static_cast<int>(Side::Long) - (int)Side::Long)
__global__ void enumerator_5(float *x) {}

namespace small { constexpr int WIDTH = 6; }
namespace large {
constexpr int WIDTH = 7;
// launch: grid(1) block(WIDTH + small::WIDTH)
__global__ void inNamespace_13(float *x) {}
}

constexpr int twice(int n) { return 2 * n; }
#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))
// launch: grid(1) block(twice(FOUR))
static __global__ void function_8(float *x) {}
// launch: grid(1) block(twice(n) - CEIL_DIV(N, 7))
__global__ void calledWithSize_37(float *x, int n) {}

const int LOCAL = 100;
// launch: grid(1) block(LOCAL)
__global__ void __launch_bounds__(LOCAL) local_9(float *x) {
#if 0
  if (x) {
#endif
#ifndef BIG
  const int LOCAL = twice(4) + 1;
  for (int i = 0; i < LOCAL; i++) {
#else
  constexpr int LOCAL = 1;
  for (int i = 0; i < 2; i++) {
#endif
    x[i] = 0;
  }
  return;
}

template <int N> struct Shape { static constexpr int rows = N + 1; };
struct Pixel { char r, g, b; };
/* launch: grid(1)
 *         block(Shape<ROWS>::rows +
 *               sizeof(Element)) */
template <class Element, int ROWS = 2> __global__ void instance(Element *x) {}
template __global__ void instance<Pixel, 6>(Pixel *);
template __global__ void instance<double>(double *);

#if !defined(BIG)
// launch: grid(1) block(12)
#else
// launch: grid(1) block(ONLY_IF_BIG)
#endif
const char *text = "// launch: grid(1) block(1)";
// // launch: grid(1) block(1)
__global__ void liveComment_12(float *x) {}

// launch: grid(1) block(BELOW)
__global__ void below_14(float *x) {}
constexpr int BELOW = 14;

// launch: grid(1) block(INSIDE)
KERNEL void hidden_15(float *x) {
#define INSIDE 15
  x[0] = INSIDE;
#undef INSIDE
}

#define DEFINE(name, SIDE) __global__ void name(float *x) { constexpr int side = SIDE; }
// launch: grid(1) block(side)
DEFINE(byMacro_16, 16)
// launch: grid(1) block(side + 1)
DEFINE(byMacro_18, 17)

// launch: grid(1) block(K + M)
__global__ void ownLetter_29(float *x, int n) {
  constexpr int K = 19;
  x[0] = K;
}

struct Vector { float *values; int length; };
// launch: grid(1) block(v.length + 1)
__global__ void field_21(Vector v) { v.values[0] = v.length; }

// launch: grid(1) block(runtime)
__global__ void notConstant(float *x) { const int runtime = threadIdx.x; }

void *used[] = {(void *)function_8};
