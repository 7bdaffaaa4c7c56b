// Hopper's asynchronous instructions, which C++ can reach only as inline PTX.
#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__device__ inline unsigned sharedAddress(const void *p) {
  return __cvta_generic_to_shared(p);
}

// An Mbarrier counts arrivals, and bytes that TMA copies deliver. When all have
// come, a phase ends and the count starts again. Unlike __syncthreads(), it
// lets a thread arrive without waiting, and wait without arriving.
struct Mbarrier {
  unsigned long long state;

  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(sharedAddress(this)), "r"(arrivals) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");  // for the TMA to see it
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(sharedAddress(this)) : "memory");
  }
  __device__ void arriveAndExpect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(sharedAddress(this)), "r"(bytes) : "memory");
  }
  // wait returns once the given phase has ended. The hardware keeps only a
  // phase's last bit, and phase -1 has ended from the start.
  __device__ void wait(int phase) {
    for (int ended = 0; !ended;)
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                   : "=r"(ended) : "r"(sharedAddress(this)), "r"(phase & 1) : "memory");
  }
};

// A TensorMap tells the Tensor Memory Accelerator (TMA) the shape of a stack of
// matrices, and of the box to copy. The host makes it with cuTensorMapEncodeTiled.
struct alignas(64) TensorMap {
  char opaque[128];

  // prefetch brings the map itself into the TMA's cache.
  __device__ void prefetch() const { asm volatile("prefetch.tensormap [%0];" ::"l"(this)); }

  // copy starts to fetch the box whose corner is (row, col), from each matrix
  // in the stack. What lies past an edge arrives as zeros.
  __device__ void copy(void *to, int row, int col, Mbarrier &arrival) const {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];"
                 ::"r"(sharedAddress(to)), "l"(this), "r"(col), "r"(row), "r"(0), "r"(sharedAddress(&arrival)) : "memory");
  }
};

// A warpgroup is four warps that act as one. It can trade registers with others.
constexpr int WARPGROUP = 128;
template <int COUNT>
__device__ void shrinkRegisters() { asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(COUNT)); }
template <int COUNT>
__device__ void growRegisters() { asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(COUNT)); }

// A Descriptor tells wgmma where a tile lies in shared memory. Its rows are of
// 128 bytes, swizzled as the TMA left them. A wider tile is several such strips,
// stripBytes apart.
constexpr int STRIP = 64;  // 16-bit elements in a row
typedef unsigned long long Descriptor;
__device__ inline Descriptor describe(const void *first, int stripBytes = 0) {
  Descriptor start = sharedAddress(first) / 16 & 0x3fff, strip = stripBytes / 16;
  Descriptor eightRows = 8 * 128 / 16, swizzle128 = 1;
  return start | strip << 16 | eightRows << 32 | swizzle128 << 62;
}

// A batch of wgmmas stands between these two. They run on after both.
__device__ inline void beginBatch() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void commitBatch() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

// awaitBatches waits for all but the NEWEST batches.
template <int NEWEST, int COUNT>
__device__ void awaitBatches(float (&sum)[COUNT]) {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(NEWEST) : "memory");
  // The compiler must not move a use of the sums above the wait.
#pragma unroll
  for (int i = 0; NEWEST == 0 && i < COUNT; i++) asm volatile("" : "+f"(sum[i])::"memory");
}

// The instruction names each register of its sums.
#define NAMES_32 \
  "%3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, " \
  "%15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, " \
  "%27, %28, %29, %30, %31, %32, %33, %34"
#define NAMES_64 NAMES_32 ", " \
  "%35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, " \
  "%47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, " \
  "%59, %60, %61, %62, %63, %64, %65, %66"
#define NAMES_96 NAMES_64 ", " \
  "%67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, " \
  "%79, %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, " \
  "%91, %92, %93, %94, %95, %96, %97, %98"
#define NAMES_128 NAMES_96 ", " \
  "%99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, " \
  "%111, %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, " \
  "%123, %124, %125, %126, %127, %128, %129, %130"
#define SUMS_4(i) "+f"(sum[i]), "+f"(sum[i + 1]), "+f"(sum[i + 2]), "+f"(sum[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define SUMS_32(i) SUMS_16(i), SUMS_16(i + 16)
#define SUMS_64(i) SUMS_32(i), SUMS_32(i + 32)
#define SUMS_96(i) SUMS_64(i), SUMS_32(i + 64)
#define SUMS_128(i) SUMS_96(i), SUMS_32(i + 96)

// wgmma starts sum = A·B, or sum += A·B, for a 64×16 A and a 16×N B of type T.
// Each thread of the warpgroup holds N / 2 of the sums. The last two operands
// say that A's rows run along K, and B's along N.
template <typename T, int COUNT>
__device__ void wgmma(float (&sum)[COUNT], Descriptor a, Descriptor b, int add);

#define WGMMA(T, TYPE, N, COUNT)                                                       \
  template <>                                                                          \
  __device__ inline void wgmma<T>(float (&sum)[COUNT], Descriptor a, Descriptor b, int add) { \
    asm volatile("{ .reg .pred add; setp.ne.b32 add, %2, 0;\n"                         \
                 "wgmma.mma_async.sync.aligned.m64n" #N "k16.f32." TYPE "." TYPE       \
                 " {" NAMES_##COUNT "}, %0, %1, add, 1, 1, 0, 1; }"                    \
                 : "+l"(a), "+l"(b), "+r"(add), SUMS_##COUNT(0));                      \
  }
WGMMA(half, "f16", 64, 32)
WGMMA(half, "f16", 128, 64)
WGMMA(half, "f16", 192, 96)
WGMMA(half, "f16", 256, 128)
WGMMA(nv_bfloat16, "bf16", 64, 32)
WGMMA(nv_bfloat16, "bf16", 128, 64)
