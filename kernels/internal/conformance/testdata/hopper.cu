// mbarriers, TMA copies and wgmma. These tests are run by a warpgroup, and also
// get the tensor maps that hopper_test.go lists, over 4096 random words of their own.
#include "tensor.cuh"

struct alignas(64) Map { char opaque[128]; };
struct Maps { Map plain, swizzle32, swizzle64, swizzle128, shortRows, line, cube, fiveSides, floats; };

constexpr int GROUP = 128;
#define ASYNC_TEST(name)                                                                                            \
  static __device__ __forceinline__ void name##_body(const Maps &, unsigned *, const unsigned *, Put, int);         \
  extern "C" __global__ void name##_async(const Maps *maps, unsigned *tensor, const unsigned *in, u64 *out) { \
    name##_body(*maps, tensor, in, Put{out + threadIdx.x % THREADS + threadIdx.x / THREADS * 64 * THREADS}, threadIdx.x); \
  }                                                                                                                 \
  static __device__ __forceinline__ void name##_body(const Maps &maps, unsigned *tensor, const unsigned *in, Put put, int t)

#define PTX(text, ...) asm volatile(text ";" ::__VA_ARGS__ : "memory")

__device__ inline void publish() {
  PTX("fence.proxy.async");
  __syncthreads();
}

__device__ inline int ended(unsigned barrier, int parity) {
  int yes;
  asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
               : "=r"(yes) : "r"(barrier), "r"(parity) : "memory");
  return yes;
}

ASYNC_TEST(phases) {
  __shared__ u64 state;
  unsigned barrier = shared_address(&state);
  if (t != 0) return;
  auto look = [&] { put(ended(barrier, 0) | ended(barrier, 1) << 1); };
  PTX("mbarrier.init.shared.b64 [%0], 3", "r"(barrier)); look();
  u64 token;
  auto lookByToken = [&] {
    int yes;
    asm volatile("{ .reg .pred p; mbarrier.test_wait.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }" : "=r"(yes) : "r"(barrier), "l"(token) : "memory");
    put(yes);
  };
  asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(token) : "r"(barrier) : "memory"); look(); lookByToken();
  PTX("mbarrier.arrive.shared.b64 _, [%0], 2", "r"(barrier)); look(); lookByToken();
  PTX("mbarrier.expect_tx.relaxed.cta.shared.b64 [%0], 32", "r"(barrier)); look();
  PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 16", "r"(barrier)); look();
  PTX("mbarrier.arrive.shared.b64 _, [%0], 2", "r"(barrier)); look();
  PTX("mbarrier.complete_tx.relaxed.cta.shared.b64 [%0], 40", "r"(barrier)); look();
  PTX("mbarrier.complete_tx.relaxed.cta.shared.b64 [%0], 8", "r"(barrier)); look();
  PTX("mbarrier.inval.shared.b64 [%0]", "r"(barrier));
}

ASYNC_TEST(drops) {
  __shared__ u64 state;
  unsigned barrier = shared_address(&state);
  if (t != 0) return;
  auto look = [&] { put(ended(barrier, 0) | ended(barrier, 1) << 1); };
  u64 token;
  PTX("mbarrier.init.shared.b64 [%0], 7", "r"(barrier));
  PTX("mbarrier.arrive_drop.shared.b64 _, [%0]", "r"(barrier)); look();
  asm volatile("mbarrier.arrive_drop.noComplete.shared.b64 %0, [%1], 2;" : "=l"(token) : "r"(barrier) : "memory"); look();
  asm volatile("mbarrier.arrive.noComplete.shared.b64 %0, [%1], 2;" : "=l"(token) : "r"(barrier) : "memory"); look();
  PTX("mbarrier.arrive_drop.expect_tx.shared.b64 _, [%0], 16", "r"(barrier)); look();
  PTX("mbarrier.complete_tx.relaxed.cta.shared.b64 [%0], 16", "r"(barrier)); look();
  for (int i = 0; i < 8; i++) {
    PTX("mbarrier.arrive.shared.b64 _, [%0]", "r"(barrier)); look();
  }
  PTX("mbarrier.inval.shared.b64 [%0]", "r"(barrier));
}

ASYNC_TEST(hints) {
  u64 policy;
  unsigned word;
  PTX("griddepcontrol.wait");
  asm volatile("createpolicy.fractional.L2::evict_last.b64 %0, 0.5;" : "=l"(policy));
  asm volatile("ld.global.L2::cache_hint.u32 %0, [%1], %2;" : "=r"(word) : "l"(in + t), "l"(policy));
  PTX("st.global.L2::cache_hint.u32 [%0], %1, %2", "l"(tensor + t), "r"(word), "l"(policy));
  PTX("applypriority.global.L2::evict_normal [%0], 128", "l"(in));
  PTX("griddepcontrol.launch_dependents");
  put(tensor[t]);
}

ASYNC_TEST(elect) {
  int lane, chosen;
  asm volatile("{ .reg .pred p; elect.sync %0|p, 0xffffffff; selp.b32 %1, 1, 0, p; }" : "=r"(lane), "=r"(chosen));
  put(lane), put(chosen);
}

// Room is 4 KiB of shared memory that holds random words.
struct Room {
  static constexpr int WORDS = 1024;
  unsigned *words, at;
  __device__ Room(const unsigned *in) {
    __shared__ __align__(1024) unsigned room[WORDS];
    words = room, at = shared_address(room);
    for (int i = threadIdx.x; i < WORDS; i += GROUP) room[i] = in[i];
    publish();
  }
};

// load has thread 0 start a copy of so many bytes, and puts all of the room after it.
template <class Start> __device__ void load(const unsigned *in, Put &put, int bytes, Start start) {
  __shared__ u64 state;
  unsigned barrier = shared_address(&state);
  if (threadIdx.x == 0) PTX("mbarrier.init.shared.b64 [%0], 1", "r"(barrier));
  Room room(in);
  if (threadIdx.x == 0) {
    PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1", "r"(barrier), "r"(bytes));
    start(room.at, barrier);
  }
  while (!ended(barrier, 0)) {}
  for (int i = threadIdx.x; i < Room::WORDS; i += GROUP) put(room.words[i]);
  __syncthreads();
  if (threadIdx.x == 0) PTX("mbarrier.inval.shared.b64 [%0]", "r"(barrier));
}

#define LOAD(rank) "cp.async.bulk.tensor." rank ".shared::cluster.global.mbarrier::complete_tx::bytes "

// The boxes lie within the tensor, over its far corner and over its near one.
// The last also lands partway through the swizzle's pattern.
__device__ inline void loadBoxes(const Map &map, int bytes, const unsigned *in, Put put) {
  const int corners[3][3] = {{8, 3, 0}, {96, 30, 0}, {-8, -5, 384}};
#pragma unroll
  for (auto &c : corners)
    load(in, put, bytes, [&](unsigned to, unsigned barrier) {
      PTX(LOAD("2d") "[%0], [%1, {%2, %3}], [%4]", "r"(to + c[2]), "l"(&map), "r"(c[0]), "r"(c[1]), "r"(barrier));
    });
}

ASYNC_TEST(load_plain) { loadBoxes(maps.plain, 16 * 48, in, put); }
ASYNC_TEST(load_swizzle32) { loadBoxes(maps.swizzle32, 16 * 32, in, put); }
ASYNC_TEST(load_swizzle64) { loadBoxes(maps.swizzle64, 16 * 64, in, put); }
ASYNC_TEST(load_swizzle128) { loadBoxes(maps.swizzle128, 16 * 128, in, put); }
ASYNC_TEST(load_short_rows) { loadBoxes(maps.shortRows, 16 * 32, in, put); }

ASYNC_TEST(load_ranks) {
  load(in, put, 208, [&](unsigned to, unsigned barrier) {
    PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 208, [%2]", "r"(to + 16), "l"(tensor + 12), "r"(barrier));
  });
  load(in, put, 64, [&](unsigned to, unsigned barrier) {
    PTX(LOAD("1d") "[%0], [%1, {%2}], [%3]", "r"(to), "l"(&maps.line), "r"(960), "r"(barrier));
  });
  load(in, put, 32 * 4 * 3, [&](unsigned to, unsigned barrier) {
    PTX(LOAD("3d") "[%0], [%1, {%2, %2, %3}], [%4]", "r"(to), "l"(&maps.cube), "r"(4), "r"(3), "r"(barrier));
  });
  load(in, put, 16 * 16, [&](unsigned to, unsigned barrier) {
    PTX(LOAD("5d") "[%0], [%1, {%2, %3, %2, %3, %3}], [%4]", "r"(to), "l"(&maps.fiveSides), "r"(0), "r"(1), "r"(barrier));
  });
}

// store has thread 0 start copies out of the room, and puts all of the tensor after them.
template <class Start> __device__ void store(const unsigned *in, unsigned *tensor, Put put, Start start) {
  Room room(in);
  if (threadIdx.x == 0) {
    start(room.at);
    PTX("cp.async.bulk.commit_group");
    PTX("cp.async.bulk.wait_group 0");
  }
  publish();
  for (int i = threadIdx.x; i < 4096; i += GROUP) put(tensor[i]);
}

__device__ inline void storeBoxes(const Map &map, const unsigned *in, unsigned *tensor, Put put) {
  store(in, tensor, put, [&](unsigned from) {
    for (int i = 0; i < 2; i++)
      PTX("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3]", "l"(&map), "r"(8 + 80 * i), "r"(3 + 27 * i), "r"(from + 384 * i));
  });
}

ASYNC_TEST(store_plain) { storeBoxes(maps.plain, in, tensor, put); }
ASYNC_TEST(store_swizzle32) { storeBoxes(maps.swizzle32, in, tensor, put); }
ASYNC_TEST(store_swizzle64) { storeBoxes(maps.swizzle64, in, tensor, put); }
ASYNC_TEST(store_swizzle128) { storeBoxes(maps.swizzle128, in, tensor, put); }

ASYNC_TEST(store_bytes) {
  store(in, tensor, put, [&](unsigned from) { PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 208", "l"(tensor + 12), "r"(from + 16)); });
}

ASYNC_TEST(store_sums) {
  store(in, tensor, put, [&](unsigned from) {
    PTX("cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%0, {%1, %2}], [%3]", "l"(&maps.floats), "r"(24), "r"(10), "r"(from));
    PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], 4096", "l"(tensor + 3072), "r"(from));
  });
}

// Any descriptor picks some matrix out of shared memory that is full of numbers,
// and only the right one gives the recorded product.
template <class T> __device__ unsigned numbers(const unsigned *in, T make(unsigned)) {
  constexpr int COUNT = 20480 / sizeof(T);
  __shared__ __align__(1024) T room[COUNT];
  for (int i = threadIdx.x; i < COUNT; i += GROUP) room[i] = make(in[i % 4096] * (i / 4096 * 2 + 1));
  publish();
  return shared_address(room);
}

__device__ inline u64 descriptor(unsigned start, u64 swizzle, u64 baseOffset = 0) {
  constexpr u64 LEADING = 2048, STRIDE = 1024;
  return start / 16 & 0x3fff | LEADING / 16 << 16 | STRIDE / 16 << 32 | baseOffset << 49 | swizzle << 62;
}

#define NAMES_4 "%0, %1, %2, %3"
#define NAMES_12 NAMES_4 ", %4, %5, %6, %7, %8, %9, %10, %11"
#define NAMES_32 NAMES_12 ", " \
  "%12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, " \
  "%28, %29, %30, %31"
#define NAMES_64 NAMES_32 ", " \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
  "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define SUMS_4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SUMS_12(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8)
#define SUMS_32(i) SUMS_12(i), SUMS_12(i + 12), SUMS_4(i + 24), SUMS_4(i + 28)
#define SUMS_64(i) SUMS_32(i), SUMS_32(i + 32)

// PRODUCT runs one wgmma on COUNT sums that start as 1 or 2, and puts them in pairs.
#define PRODUCT(COUNT, form, operands, ...) {                                                              \
    float d[COUNT];                                                                                        \
    _Pragma("unroll") for (int i = 0; i < COUNT; i++) d[i] = 1 + i % 2;                                    \
    asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned." form " {" NAMES_##COUNT "}, " operands \
                 "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"                     \
                 : SUMS_##COUNT(0) : __VA_ARGS__ : "memory");                                              \
    _Pragma("unroll") for (int i = 0; i < COUNT; i += 2) COUNT > 12 ? put(make_float2(d[i], d[i + 1])) : (put(d[i]), put(d[i + 1])); \
  }

#define EACH_SWIZZLE(name, T, form, flags)                                                                 \
  ASYNC_TEST(name) {                                                                                       \
    unsigned at = numbers(in, small<T>);                                                                   \
    for (int swizzle = 0; swizzle < 4; swizzle++)                                                          \
      PRODUCT(32, form, "%32, %33, " flags, "l"(descriptor(at, swizzle)), "l"(descriptor(at + 8192, swizzle))) \
  }

EACH_SWIZZLE(wgmma_k_major, half, "m64n64k16.f32.f16.f16", "1, 1, 1, 0, 0")
EACH_SWIZZLE(wgmma_m_major, half, "m64n64k16.f32.f16.f16", "0, 1, 1, 1, 0")
EACH_SWIZZLE(wgmma_n_major, half, "m64n64k16.f32.f16.f16", "1, -1, 1, 0, 1")
EACH_SWIZZLE(wgmma_bf16, nv_bfloat16, "m64n64k16.f32.bf16.bf16", "1, -1, -1, 1, 1")
EACH_SWIZZLE(wgmma_tf32, float, "m64n64k8.f32.tf32.tf32", "1, 1, -1")

ASYNC_TEST(wgmma_wide) {
  unsigned at = numbers(in, small<half>);
  PRODUCT(64, "m64n128k16.f32.f16.f16", "%64, %65, 1, 1, 1, 0, 0", "l"(descriptor(at, 1)), "l"(descriptor(at + 1024, 1)))
  PRODUCT(64, "m64n128k16.f32.f16.f16", "%64, %65, 1, 1, 1, 0, 1", "l"(descriptor(at, 1)), "l"(descriptor(at + 1024, 1)))
}

// A matrix may start further along a swizzled row, or on a later row, with or without a base offset.
ASYNC_TEST(wgmma_starts) {
  unsigned at = numbers(in, small<half>);
  const int starts[][3] = {{96, 1, 0}, {32, 2, 0}, {384, 1, 0}, {384, 1, 3}, {128, 2, 1}};
#pragma unroll
  for (auto &s : starts)
    PRODUCT(12, "m64n24k16.f32.f16.f16", "%12, %13, 1, 1, 1, 0, 0", "l"(descriptor(at + s[0], s[1], s[2])), "l"(descriptor(at + 8192 + s[0], s[1], s[2])))
}

ASYNC_TEST(wgmma_registers) {
  unsigned at = numbers(in, small<half>), a[4];
  for (int i = 0; i < 4; i++) (half2 &)a[i] = {small<half>(in[t + 256 * i]), small<half>(in[t + 256 * i + 128])};
  PRODUCT(12, "m64n24k16.f32.f16.f16", "{%12, %13, %14, %15}, %16, 1, 1, 1, 0", "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor(at, 1)))
  PRODUCT(12, "m64n24k16.f32.f16.f16", "{%12, %13, %14, %15}, %16, 1, -1, 1, 1", "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor(at, 1)))
}

// A tf32 ignores a float's last 13 bits.
ASYNC_TEST(summed32_wgmma_tf32) {
  unsigned at = numbers(in, rough<float>), a[4];
  for (int i = 0; i < 4; i++) a[i] = __float_as_uint(rough<float>(in[t + GROUP * i]));
  PRODUCT(4, "m64n8k8.f32.tf32.tf32", "{%4, %5, %6, %7}, %8, 0, 1, 1", "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor(at, 1)))
  PRODUCT(4, "m64n8k8.f32.tf32.tf32", "%4, %5, 0, 1, 1", "l"(descriptor(at, 1)), "l"(descriptor(at + 8192, 1)))
}

ASYNC_TEST(summed32_wgmma_f16) {
  unsigned at = numbers(in, rough<half>);
  PRODUCT(12, "m64n24k16.f32.f16.f16", "%12, %13, 1, 1, 1, 0, 0", "l"(descriptor(at, 1)), "l"(descriptor(at + 8192, 1)))
}
