// Every warp of the grid makes the same request over and over, so the kernel's
// time shows what that request costs.
#include <cstdint>

struct Lanes {
  uint32_t mask;
  uint32_t offset[32];  // in bytes
};

constexpr int BATCH = 8;  // requests in flight from each warp
constexpr int SHARED_BYTES = 32 * 128;

// Volatile assembly keeps the compiler from merging requests or dropping them.
#define ACCESSES(NAME, SPACE)                                                                                  \
  template <int WIDTH> __device__ uint32_t load_##NAME(size_t at) {                                            \
    uint32_t x = 0, y = 0, z = 0, w = 0;                                                                       \
    if (WIDTH == 1) asm volatile("ld." SPACE ".u8 %0, [%1];" : "=r"(x) : "l"(at));                             \
    if (WIDTH == 2) asm volatile("ld." SPACE ".u16 %0, [%1];" : "=r"(x) : "l"(at));                            \
    if (WIDTH == 4) asm volatile("ld." SPACE ".u32 %0, [%1];" : "=r"(x) : "l"(at));                            \
    if (WIDTH == 8) asm volatile("ld." SPACE ".v2.u32 {%0,%1}, [%2];" : "=r"(x), "=r"(y) : "l"(at));           \
    if (WIDTH == 16)                                                                                           \
      asm volatile("ld." SPACE ".v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(at)); \
    return x ^ y ^ z ^ w;                                                                                      \
  }                                                                                                            \
  template <int WIDTH> __device__ void store_##NAME(size_t at, uint32_t x) {                                   \
    if (WIDTH == 1) asm volatile("st." SPACE ".u8 [%1], %0;" ::"r"(x), "l"(at));                               \
    if (WIDTH == 2) asm volatile("st." SPACE ".u16 [%1], %0;" ::"r"(x), "l"(at));                              \
    if (WIDTH == 4) asm volatile("st." SPACE ".u32 [%1], %0;" ::"r"(x), "l"(at));                              \
    if (WIDTH == 8) asm volatile("st." SPACE ".v2.u32 [%1], {%0,%0};" ::"r"(x), "l"(at));                      \
    if (WIDTH == 16) asm volatile("st." SPACE ".v4.u32 [%1], {%0,%0,%0,%0};" ::"r"(x), "l"(at));               \
  }
ACCESSES(global, "global")
ACCESSES(shared, "volatile.shared")

template <int WIDTH>
__device__ uint32_t repeat(bool shared, bool store, size_t at, size_t strideBytes, int batches) {
  uint32_t seen = 0;
  auto each = [&](auto request) {
#pragma unroll 1
    for (int batch = 0; batch < batches; batch++) {
#pragma unroll
      for (int i = 0; i < BATCH; i++) request();
    }
  };
  if (shared && store) each([&] { store_shared<WIDTH>(at, 0); });
  if (shared && !store) each([&] { seen ^= load_shared<WIDTH>(at); });
  if (!shared && store) each([&] { store_global<WIDTH>(at, 0), at += strideBytes; });
  if (!shared && !store) each([&] { seen ^= load_global<WIDTH>(at), at += strideBytes; });
  return seen;
}

// In global memory each request has spanBytes to itself, and never comes back to them.
extern "C" __global__ void pattern(const __grid_constant__ Lanes lanes, int width, int shared, int store,
                                   int batches, int spanBytes, uint32_t *memory) {
  __shared__ __align__(128) uint32_t banks[SHARED_BYTES / 4];
  if (shared) {
    for (int i = threadIdx.x; i < SHARED_BYTES / 4; i += blockDim.x) banks[i] = 0;
    __syncthreads();
  }
  int lane = threadIdx.x % 32;
  if (!(lanes.mask >> lane & 1)) return;

  size_t warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32, warps = gridDim.x * blockDim.x / 32;
  size_t at = lanes.offset[lane] + (shared ? __cvta_generic_to_shared(banks) : __cvta_generic_to_global(memory) + warp * spanBytes);
  uint32_t seen = 0;
  if (width == 1) seen = repeat<1>(shared, store, at, warps * spanBytes, batches);
  if (width == 2) seen = repeat<2>(shared, store, at, warps * spanBytes, batches);
  if (width == 4) seen = repeat<4>(shared, store, at, warps * spanBytes, batches);
  if (width == 8) seen = repeat<8>(shared, store, at, warps * spanBytes, batches);
  if (width == 16) seen = repeat<16>(shared, store, at, warps * spanBytes, batches);
  // Memory holds zeros, but the assembler cannot know that, so it must keep the loads.
  if (seen != 0) *memory = seen;
}
