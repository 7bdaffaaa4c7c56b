// Moving matrices 16 bytes at a time. A 16-byte access must be aligned, and an
// edge may cut through it; both nuisances are dealt with here. Each matrix
// starts at a multiple of 16 bytes, as memory from cudaMalloc does.
#pragma once

// Vec is as many elements as one instruction can move: 4 floats or 8 halves.
template <typename T>
struct alignas(16) Vec {
  static constexpr int SIZE = 16 / sizeof(T);
  T at[SIZE];
};

// vec is the Vec that starts at an element, which must be aligned.
template <typename T>
__device__ Vec<T> &vec(T &first) {
  return (Vec<T> &)first;
}

// Matrix is a row-major matrix in global memory.
template <typename T>
struct Matrix {
  T *data;
  int rows, cols;

  __device__ T &at(int row, int col) const { return data[row * cols + col]; }
  __device__ bool has(int row, int col) const { return row < rows && col < cols; }
  // Rows start at multiples of 16 bytes only if their length is one.
  __device__ bool hasVec(int row, int col) const {
    return cols % Vec<T>::SIZE == 0 && has(row, col);
  }
};

// Stack is COUNT Vecs in a thread's registers. In the matrix they lie one below
// another, STEP rows apart, from (row, col) down.
template <typename T, int COUNT, int STEP>
struct Stack {
  // They are held as plain bits. Otherwise the compiler unpacks halves as they
  // arrive, and so waits for one load before it starts the next.
  uint4 bits[COUNT];
  __device__ Vec<T> &operator[](int i) { return (Vec<T> &)bits[i]; }

  // What lies past an edge becomes zero.
  __device__ void load(Matrix<const T> m, int row, int col) {
    if (m.hasVec(row + (COUNT - 1) * STEP, col)) {
      for (int i = 0; i < COUNT; i++) bits[i] = (const uint4 &)m.at(row + i * STEP, col);
      return;
    }
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
      Vec<T> v;
      for (int e = 0; e < v.SIZE; e++) {
        int y = row + i * STEP, x = col + e;
        v.at[e] = m.has(y, x) ? m.at(y, x) : T();
      }
      bits[i] = (uint4 &)v;
    }
  }

  // What lies past an edge is dropped.
  __device__ void store(Matrix<T> m, int row, int col) {
    if (m.hasVec(row + (COUNT - 1) * STEP, col)) {
      for (int i = 0; i < COUNT; i++) (uint4 &)m.at(row + i * STEP, col) = bits[i];
      return;
    }
#pragma unroll
    for (int i = 0; i < COUNT; i++)
      for (int e = 0; e < Vec<T>::SIZE; e++) {
        int y = row + i * STEP, x = col + e;
        if (m.has(y, x)) m.at(y, x) = (*this)[i].at[e];
      }
  }
};

// Share deals a ROWS×COLS tile out to a block's threads, a Stack to each.
// Neighbouring lanes get neighbouring Vecs, so that their loads coalesce.
template <typename T, int ROWS, int COLS, int THREADS>
struct Share {
  static constexpr int ACROSS = COLS / Vec<T>::SIZE;  // threads to a row
  static constexpr int STEP = THREADS / ACROSS, COUNT = ROWS / STEP;
  static_assert(ACROSS * Vec<T>::SIZE == COLS, "a row is whole Vecs");
  static_assert(STEP * ACROSS == THREADS && COUNT * STEP == ROWS,
                "every thread has an equal share");

  // Where this thread's i-th Vec lies in the tile.
  __device__ static int row(int i) { return threadIdx.x / ACROSS + i * STEP; }
  __device__ static int col() { return threadIdx.x % ACROSS * Vec<T>::SIZE; }

  Stack<T, COUNT, STEP> stack;
  __device__ Vec<T> operator[](int i) { return stack[i]; }

  // load fetches the share of the tile whose corner is (row0, col0).
  __device__ void load(Matrix<const T> m, int row0, int col0) {
    stack.load(m, row0 + row(0), col0 + col());
  }
};

// update sets a Stack of C to alpha·sum + beta·C. The sums' rows are sumStride
// floats apart.
template <int COUNT, int STEP>
__device__ void update(Matrix<float> C, int row, int col, float alpha,
                       float *sum, int sumStride, float beta) {
  // When beta is 0, C may hold anything, even NaN, and must not be read.
  Stack<float, COUNT, STEP> c = {};
  if (beta != 0) c.load({C.data, C.rows, C.cols}, row, col);
  for (int i = 0; i < COUNT; i++) {
    Vec<float> s = vec(sum[i * STEP * sumStride]);
    for (int e = 0; e < 4; e++)
      c[i].at[e] = fmaf(alpha, s.at[e], beta * c[i].at[e]);
  }
  c.store(C, row, col);
}
