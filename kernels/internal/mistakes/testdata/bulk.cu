#include "test.cuh"

#define PTX(text) asm volatile(text ";" ::: "memory")
#define COPY_OUT(to, from)                                                                                       \
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256; cp.async.bulk.commit_group;" ::"l"(to), \
               "r"((unsigned)__cvta_generic_to_shared(from)) : "memory")

KERNEL(copy_out_without_fence) {
  __shared__ __align__(16) float s[64];
  s[T] = in[T];
  __syncthreads();
  if (T == 0) COPY_OUT(out, s);  // want race: Put fence.proxy.async after the stores
  PTX("cp.async.bulk.wait_group 0");
}

KERNEL(refill_before_the_copy_has_read) {
  __shared__ __align__(16) float s[64];
  s[T] = in[T];
  PTX("fence.proxy.async");
  __syncthreads();
  if (T == 0) COPY_OUT(out, s);
  __syncthreads();
  s[T] = in[64 + T];  // want race: may still be reading it.*wait_group.read
  __syncthreads();
  out[64 + T] = s[63 - T];
  PTX("cp.async.bulk.wait_group 0");
}
