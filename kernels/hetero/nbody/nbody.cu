// The pull of K bodies on M others. A thread sums the pulls on one body, and the
// block passes the pulling ones through shared memory, as smem-tiled does.

constexpr int TILE = 128;

template <typename T>
struct alignas(16) Body {
  T x, y, z, mass;
};

template <typename T>
__device__ void pull(int M, int K, int first, T softening, const Body<T> *bodies, T *acceleration) {
  __shared__ Body<T> tile[TILE];
  const Body<T> *pulling = bodies + M;
  int i = blockIdx.x * TILE + threadIdx.x;
  Body<T> own = bodies[min(i, M - 1)];

  T x = 0, y = 0, z = 0;
  for (int k0 = 0; k0 < K; k0 += TILE) {
    // Past the end the tile holds bodies without mass, which pull nothing.
    int k = k0 + threadIdx.x;
    tile[threadIdx.x] = k < K ? pulling[k] : Body<T>{};
    __syncthreads();  // nobody reads the tile until it is whole

#pragma unroll 8
    for (Body<T> other : tile) {
      // The softening keeps the distance above 0, even from a body to itself.
      T dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
      T inverse = rsqrt(softening + dx * dx + dy * dy + dz * dz);
      T strength = other.mass * inverse * inverse * inverse;
      x += strength * dx, y += strength * dy, z += strength * dz;
    }
    __syncthreads();  // nobody refills it while others still read
  }

  if (i >= M) return;
  T *sum = acceleration + 3 * i;
  if (!first) x += sum[0], y += sum[1], z += sum[2];
  sum[0] = x, sum[1] = y, sum[2] = z;
}

#define ENTRY(T)                                                                                             \
  extern "C" __global__ void pull_##T(int M, int K, int first, T softening, const Body<T> *bodies, T *out) { \
    pull(M, K, first, softening, bodies, out);                                                               \
  }
ENTRY(float)
ENTRY(double)
