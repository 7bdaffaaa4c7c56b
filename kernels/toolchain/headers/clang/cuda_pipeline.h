// Copies from global to shared memory that do not pass through registers.
#pragma once
#include "cuda_runtime.h"

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800

WS_DEVICE void __pipeline_memcpy_async(void *shared, const void *global, size_t bytes, size_t zeros = 0) {
  unsigned to = __cvta_generic_to_shared(shared), copied = bytes - zeros;
  size_t from = __cvta_generic_to_global(global);
  if (bytes == 16) asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(copied) : "memory");
  else if (bytes == 8) asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(to), "l"(from), "r"(copied) : "memory");
  else asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(to), "l"(from), "r"(copied) : "memory");
}

WS_DEVICE void __pipeline_commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// The instruction takes a constant. Leaving fewer groups pending is always safe.
template <int Most = 8> WS_DEVICE void __pipeline_wait_prior(size_t pending) {
  if (pending >= Most) asm volatile("cp.async.wait_group %0;" ::"n"(Most) : "memory");
  else if constexpr (Most > 0) __pipeline_wait_prior<Most - 1>(pending);
}

#else  // Before Ampere, the copy is an ordinary one.

WS_DEVICE void __pipeline_memcpy_async(void *shared, const void *global, size_t bytes, size_t zeros = 0) {
  memcpy(shared, global, bytes - zeros);
  memset((char *)shared + bytes - zeros, 0, zeros);
}
WS_DEVICE void __pipeline_commit() {}
WS_DEVICE void __pipeline_wait_prior(size_t) {}

#endif
