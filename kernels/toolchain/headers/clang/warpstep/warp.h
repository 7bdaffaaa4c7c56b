// Barriers, votes, shuffles and reductions. __syncthreads is built into clang.
#pragma once

WS_DEVICE void __syncwarp(unsigned mask = ~0u) { asm volatile("bar.warp.sync %0;" ::"r"(mask) : "memory"); }
WS_DEVICE int __syncthreads_count(int test) { return __nvvm_bar0_popc(test); }
WS_DEVICE int __syncthreads_and(int test) { return __nvvm_bar0_and(test); }
WS_DEVICE int __syncthreads_or(int test) { return __nvvm_bar0_or(test); }

WS_DEVICE unsigned __activemask() {
  unsigned mask;
  asm volatile("activemask.b32 %0;" : "=r"(mask));
  return mask;
}
WS_DEVICE unsigned __ballot_sync(unsigned mask, int test) { return __nvvm_vote_ballot_sync(mask, test); }
WS_DEVICE int __all_sync(unsigned mask, int test) { return __nvvm_vote_all_sync(mask, test); }
WS_DEVICE int __any_sync(unsigned mask, int test) { return __nvvm_vote_any_sync(mask, test); }
WS_DEVICE int __uni_sync(unsigned mask, int test) { return __nvvm_vote_uni_sync(mask, test); }

// A value moves a word at a time.
#define WS_SHUFFLE(name, mode, lastLane)                                                      \
  template <class T> WS_DEVICE T name(unsigned mask, T value, int lane, int width = 32) {     \
    unsigned words[(sizeof(T) + 3) / 4] = {};                                                 \
    __builtin_memcpy(words, &value, sizeof value);                                            \
    for (unsigned &word : words)                                                              \
      asm volatile("shfl.sync." mode ".b32 %0, %1, %2, %3, %4;"                               \
                   : "=r"(word) : "r"(word), "r"(lane), "r"((32 - width) << 8 | lastLane), "r"(mask)); \
    __builtin_memcpy(&value, words, sizeof value);                                            \
    return value;                                                                             \
  }
WS_SHUFFLE(__shfl_sync, "idx", 31)
WS_SHUFFLE(__shfl_up_sync, "up", 0)
WS_SHUFFLE(__shfl_down_sync, "down", 31)
WS_SHUFFLE(__shfl_xor_sync, "bfly", 31)

template <class T> WS_DEVICE unsigned __match_any_sync(unsigned mask, T value) {
  unsigned lanes;
  if constexpr (sizeof(T) == 8)
    asm volatile("match.any.sync.b64 %0, %1, %2;" : "=r"(lanes) : "l"(__warpstep::as<long long>(value)), "r"(mask));
  else
    asm volatile("match.any.sync.b32 %0, %1, %2;" : "=r"(lanes) : "r"(__warpstep::as<int>(+value)), "r"(mask));
  return lanes;
}
template <class T> WS_DEVICE unsigned __match_all_sync(unsigned mask, T value, int *same) {
  *same = __match_any_sync(mask, value) == __ballot_sync(mask, 1);
  return *same ? mask : 0;
}

// clang 19's own built-in function swaps the mask and the value.
#define WS_REDUCE(T, op, type)                                                              \
  WS_DEVICE T __reduce_##op##_sync(unsigned mask, T value) {                                \
    T out;                                                                                  \
    asm volatile("redux.sync." #op type " %0, %1, %2;" : "=r"(out) : "r"(value), "r"(mask)); \
    return out;                                                                             \
  }
WS_REDUCE(int, add, ".s32")
WS_REDUCE(int, min, ".s32")
WS_REDUCE(int, max, ".s32")
WS_REDUCE(unsigned, add, ".u32")
WS_REDUCE(unsigned, min, ".u32")
WS_REDUCE(unsigned, max, ".u32")
WS_REDUCE(unsigned, and, ".b32")
WS_REDUCE(unsigned, or, ".b32")
WS_REDUCE(unsigned, xor, ".b32")
