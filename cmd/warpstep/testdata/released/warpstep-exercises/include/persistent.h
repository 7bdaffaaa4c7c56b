// What surrounds the main loop of a Hopper kernel: dealing out the tiles of C to
// blocks that stay, and writing a warp's sums to C.
#pragma once
#include "gemm.h"
#include "hopper.h"
#include "splitk.h"

// Product is the problem, less A and B. With more than one split, C stands for
// the parts of splitk.h.
struct Product {
  int M, N, K, splits;
  float alpha, beta, *C;
};

// KERNEL makes a kernel of the function multiply<BM, BN>. A tensor map must
// stay where the host put it, which is what __grid_constant__ asks.
#define KERNEL(BM, BN)                                                           \
  extern "C" __global__ void __launch_bounds__((BM / 64 + 1) * WARPGROUP, 1)     \
  gemm_##BM##x##BN(int M, int N, int K, int splits, float alpha,                 \
                   const __grid_constant__ TensorMap A,                          \
                   const __grid_constant__ TensorMap B, float beta, float *C) {  \
    if (splits > 1) alpha = 1, beta = 0;                                         \
    if (threadIdx.x == 32) A.prefetch(), B.prefetch();                           \
    multiply<BM, BN>({M, N, K, splits, alpha, beta, C}, A, B);                   \
  }

// Task is a tile of C, and the steps along K that one block takes for it.
struct Task {
  int row, col, split, firstStep, steps;
  bool backwards;
  __device__ int nthStep(int n) const { return firstStep + (backwards ? steps - 1 - n : n); }
};

// Tasks numbers them so that those in progress together cover a squarish patch
// of C, and so share their rows of A and columns of B through the L2 cache:
// down a band of 16 tiles, then across. Every other wave of tasks goes through K
// backwards, to start where the cache still holds what the last wave read.
template <int BM, int BN, int BK>
struct Tasks {
  static constexpr int BAND = 16;
  unsigned down, across, deep, splits, count;

  __device__ Tasks(Product p)
      : down((p.M - 1) / BM + 1), across((p.N - 1) / BN + 1), deep((p.K - 1) / BK + 1),
        splits(p.splits), count(down * across * splits) {}

  __device__ Task operator[](unsigned i) const {
    int split = i / (down * across), tile = i % (down * across);
    int top = tile / (BAND * across) * BAND, inBand = tile - top * across;
    unsigned height = min(BAND, down - top);
    int steps = deep / splits, longer = deep % splits;  // so many splits take one more
    return {int(top + inBand % height) * BM, int(inBand / height) * BN, split,
            split * steps + min(split, longer), steps + (split < longer), i / gridDim.x % 2 == 1};
  }
};

// A warp's sums cover 16 rows. Of each 8 columns, a lane holds two neighbours in
// row lane / 4, and the two that lie 8 rows below. They pass through a Patch of
// shared memory, whose padding avoids bank conflicts, to reach C in whole lines.
typedef float Patch[16][32 + 8];

// A lane's part of a Patch: four Vecs, where C's rows are aligned for them.
struct VecsOfPatch {
  static constexpr int AT_ONCE = 4;  // as many as there are registers for
  Stack<float, 4, 4> c;
  __device__ static int y() { return threadIdx.x % 32 / 8; }
  __device__ static int x() { return threadIdx.x % 8 * 4; }

  __device__ void load(Matrix<const float> C, int row, int col) { c.load(C, row + y(), col + x()); }
  __device__ void store(Matrix<float> C, int row, int col) { c.store(C, row + y(), col + x()); }
  __device__ void add(Patch &patch, float alpha, float beta) {
    for (int r = 0; r < 4; r++) {
      Vec<float> s = vec(patch[y() + 4 * r][x()]);
      for (int e = 0; e < 4; e++) c[r].at[e] = fmaf(alpha, s.at[e], beta * c[r].at[e]);
    }
  }
};

// Otherwise it is a column, so that single floats still coalesce.
struct ColumnOfPatch {
  static constexpr int AT_ONCE = 2;
  float c[16];
  __device__ static int x() { return threadIdx.x % 32; }

  __device__ void load(Matrix<const float> C, int row, int col) {
    for (int r = 0; r < 16; r++) c[r] = C.has(row + r, col + x()) ? C.at(row + r, col + x()) : 0;
  }
  __device__ void store(Matrix<float> C, int row, int col) {
    for (int r = 0; r < 16; r++)
      if (C.has(row + r, col + x())) C.at(row + r, col + x()) = c[r];
  }
  __device__ void add(Patch &patch, float alpha, float beta) {
    for (int r = 0; r < 16; r++) c[r] = fmaf(alpha, patch[r][x()], beta * c[r]);
  }
};

template <typename Part, int COUNT>
__device__ void writePatches(Product p, Task task, float (&sum)[COUNT], Patch &patch) {
  constexpr int PATCHES = COUNT / 16, AHEAD = PATCHES < Part::AT_ONCE ? PATCHES : Part::AT_ONCE;
  int lane = threadIdx.x % 32, row = task.row + threadIdx.x / 32 * 16;
  float *C = p.C + (size_t)task.split * p.M * p.N;

  // The Tensor Cores are idle meanwhile, so several patches of C load at once.
  Part old[AHEAD];
  auto fetch = [&](int i) {
    old[i % AHEAD] = {};  // when beta is 0, C may hold NaN and must not be read
    if (p.beta != 0) old[i % AHEAD].load({C, p.M, p.N}, row, task.col + 32 * i);
  };
#pragma unroll
  for (int i = 0; i < AHEAD; i++) fetch(i);
#pragma unroll
  for (int i = 0; i < PATCHES; i++) {
    for (int pair = 0; pair < 8; pair++)
      (float2 &)patch[lane / 4 + pair % 2 * 8][pair / 2 * 8 + lane % 4 * 2] =
          {sum[16 * i + 2 * pair], sum[16 * i + 2 * pair + 1]};
    __syncwarp();  // lanes read what other lanes stored
    old[i % AHEAD].add(patch, p.alpha, p.beta);
    __syncwarp();  // and finish before the next sums land there
    old[i % AHEAD].store({C, p.M, p.N}, row, task.col + 32 * i);
    if (i + AHEAD < PATCHES) fetch(i + AHEAD);
  }
}

// writeSums sets the warp's rows of the task's tile to alpha·sum + beta·C.
template <int COUNT>
__device__ void writeSums(Product p, Task task, float (&sum)[COUNT], Patch &patch) {
  if (p.N % 4 == 0) writePatches<VecsOfPatch>(p, task, sum, patch);
  else writePatches<ColumnOfPatch>(p, task, sum, patch);
}

// The TMA needs rows that start at multiples of 16 bytes. One launch makes copies
// of A and B with such rows, and each of its threads writes 8 elements. A stride
// of 0 says that the matrix needs no copy.
template <typename T>
struct Packing {
  Matrix<const T> from;
  unsigned stride;
  uint4 *to;
  __device__ unsigned threads() const { return from.rows * (stride / 8); }
};

// Place is where a thread's elements are.
template <typename T>
struct Place : Packing<T> {
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;

  __device__ Place(Packing<T> A, Packing<T> B) : Packing<T>(A) {
    if (index >= A.threads()) index -= A.threads(), (Packing<T> &)*this = B;
  }
  __device__ bool exists() const { return index < this->threads(); }
  __device__ int row() const { return index / (this->stride / 8); }
  __device__ int col() const { return index % (this->stride / 8) * 8; }
};
