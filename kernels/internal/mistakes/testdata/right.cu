#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include "test.cuh"
namespace cg = cooperative_groups;

KERNEL(tree_reduction) {  // blocks 4, threads 128
  __shared__ float s[128];
  s[T] = in[GLOBAL_T];
  for (int step = 64; step > 0; step /= 2) {
    __syncthreads();
    if (T < step) s[T] += s[T + step];
  }
  if (T == 0) atomicAdd(out, s[0]);
}

KERNEL(reduction_whose_threads_leave) {  // blocks 1, threads 128
  __shared__ float s[128];
  s[T] = in[T];
  for (int step = n - 36; step > 0; step /= 2) {
    __syncthreads();
    if (T >= step) return;
    s[T] += s[T + step];
  }
  out[0] = s[0] + in[0];
}

KERNEL(spare_threads_return_first) {  // blocks 2, threads 64
  __shared__ float s[64];
  if (GLOBAL_T >= n) return;
  s[T] = in[GLOBAL_T];
  __syncthreads();
  out[GLOBAL_T] = s[T / 2];
}

KERNEL(spare_threads_do_their_own_work) {
  __shared__ float s[32];
  if (T >= 32) {
    for (int i = 0; i < n; i++) out[T] += in[i];
    return;
  }
  s[T] = in[T];
  __syncthreads();
  fresh[T] = s[31 - T];
}

KERNEL(warp_reduction_with_syncwarp) {
  __shared__ float s[2][48];
  float *mine = s[T / 32], v = in[T];
  int lane = T % 32;
  for (int step = 16; step > 0; step /= 2) {
    mine[lane] = v;
    __syncwarp();
    v += mine[lane + step];  // the high lanes add garbage, and nobody reads their sums
    __syncwarp();
  }
  if (lane == 0) out[T] = v;
}

KERNEL(shuffles_in_both_branches) {
  float v = in[T];
  if (T % 2) out[T] = __shfl_xor_sync(FULL, v * 2, 1);
  else fresh[T] = __shfl_xor_sync(FULL, v + n, 1) + in[0];
}

KERNEL(tiles_of_eight_lanes) {
  __shared__ float s[64];
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  s[T] = in[T];
  tile.sync();
  out[T] = tile.shfl_down(s[T ^ 7], 1);
  cg::this_thread_block().sync();
  s[63 - T] = 0;
}

KERNEL(double_buffered) {  // blocks 2, threads 64
  __shared__ float s[2][64];
  float sum = 0;
  s[0][T] = in[T];
  for (int i = 0; i < 20; i++) {
    __syncthreads();
    s[~i & 1][T] = in[64 * i + T];
    for (int k = 0; k < 64; k++) sum += s[i & 1][k];
  }
  out[GLOBAL_T] = sum;
}

KERNEL(three_stages_of_copies) {
  __shared__ __align__(16) float s[3][256];
  float sum = 0;
  for (int i = 0; i < 12; i++) {
    if (i < 10) __pipeline_memcpy_async(&s[i % 3][4 * T], in + 256 * i + 4 * T, 16, T > 60 ? 8 : 0);
    __pipeline_commit();
    __pipeline_wait_prior(2);
    __syncthreads();
    if (i >= 2) sum += s[(i - 2) % 3][255 - T];
    __syncthreads();
  }
  out[T] = sum;
}

KERNEL(each_thread_reads_its_own_copy) {
  __shared__ float s[64];
  if (T % 3) __pipeline_memcpy_async(s + T, in + T, 4), __pipeline_commit();
  else s[T] = 0;
  __pipeline_wait_prior(0);
  out[T] = s[T];
}

KERNEL(histogram) {  // blocks 8, threads 128
  __shared__ int bins[16];
  if (T < 16) bins[T] = 0;
  __syncthreads();
  atomicAdd(&bins[__float_as_int(in[GLOBAL_T]) & 15], 1);
  __syncthreads();
  if (T < 16) atomicAdd((int *)out + T, bins[T]);
}

KERNEL(compare_and_swap_loop) {  // blocks 3, threads 64
  int *p = (int *)out, old = *p, assumed;
  do {
    assumed = old;
    old = atomicCAS(p, assumed, __float_as_int(__int_as_float(assumed) + in[GLOBAL_T]));
  } while (old != assumed);
}

KERNEL(lock_among_lanes) {  // blocks 2, threads 40
  int *lock = (int *)out;
  while (atomicCAS(lock, 0, 1)) {}
  __threadfence();
  out[1] += 1;
  __threadfence();
  atomicExch(lock, 0);
}

KERNEL(last_block_sums) {  // blocks 6, threads 64
  __shared__ bool last;
  fresh[GLOBAL_T] = in[GLOBAL_T];
  __syncthreads();
  if (T == 0) __threadfence(), last = atomicAdd((int *)out, 1) == gridDim.x - 1;
  __syncthreads();
  if (last) out[1 + T] = fresh[T] + fresh[64 + T];
}

KERNEL(first_warp_waits_for_the_second) {
  __shared__ volatile int ready;
  __shared__ float s;
  if (T == 0) ready = 0;
  __syncthreads();
  if (T == 32) s = in[0], __threadfence_block(), ready = 1;
  if (T == 0) {
    while (!ready) {}
    __threadfence_block();
    out[0] = s;
  }
}

KERNEL(producer_and_consumer) {
  __shared__ float s[32];
  for (int i = 0; i < 4; i++) {
    if (T < 32) {
      s[T] = in[32 * i + T];
      asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      out[32 * i + T] = s[63 - T];
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

KERNEL(everyone_stores_the_same_value) {  // blocks 2, threads 64
  __shared__ float s;
  s = in[0];
  __syncthreads();
  out[0] = s;
}

KERNEL(neighbours_store_halves_of_a_word) {  // blocks 8, threads 1
  ((half *)fresh)[blockIdx.x] = in[blockIdx.x];
}

KERNEL(a_vector_with_unwritten_padding) {
  __shared__ float4 s[64];
  s[T].x = in[T], s[T].y = in[T + 1], s[T].z = in[T + 2];
  __syncthreads();
  float4 v = s[63 - T];
  out[T] = v.x + v.y + (n > 1000 ? v.w : v.z);
}

KERNEL(half_of_a_word_is_used) {
  __shared__ half2 s[64];
  ((half *)s)[2 * T] = in[T];
  __syncthreads();
  out[T] = __low2float(__hmul2(s[63 - T], s[T]));
}

KERNEL(spare_threads_sum_garbage) {
  __shared__ float s[64][9];
  if (T < n / 2)
    for (int k = 0; k < 8; k++) s[T][k] = in[8 * T + k];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 8; k++) sum += s[63 - T][k];
  __syncthreads();
  if (63 - T < n / 2) out[T] = sum;
}

KERNEL(a_variable_set_and_used_on_one_side) {
  float v;
  if (T < n / 4) v = in[T];
  __syncthreads();
  if (T < n / 4) out[T] = v;
}

KERNEL(stores_through_a_loaded_pointer) {  // blocks 4, threads 64
  __shared__ float *to;
  if (T == 0) to = fresh;
  __syncthreads();
  to[GLOBAL_T] = in[GLOBAL_T];
  in[GLOBAL_T] += 1;
}

KERNEL(a_long_loop_that_ends) {
  float sum = 0;
  for (int round = 0; round < 30 * n; round++)
    for (int i = 0; i < T % 3; i++) sum += in[i];
  out[T] = sum;
}

KERNEL(a_return_whose_tail_is_merged) {
  __shared__ float s[32];
  if (T >= 32) {
    out[T] += 1;
    return;
  }
  s[T] = in[T];
  __syncthreads();
  out[T] += s[31 - T];
}

struct __align__(8) Padded {
  float value;
  short index;
};

KERNEL(a_struct_copied_with_its_padding) {
  __shared__ Padded s[64];
  s[T].value = in[T], s[T].index = T;
  __syncthreads();
  ((Padded *)out)[T] = s[63 - T];
}

KERNEL(padding_goes_through_global_memory) {  // blocks 4, threads 64
  __shared__ Padded s[64];
  Padded *mine = (Padded *)out + 64 * blockIdx.x;
  s[T].value = in[T], s[T].index = T;
  __syncthreads();
  mine[T] = s[63 - T];
  __syncthreads();
  Padded again = ((Padded *)fresh)[GLOBAL_T] = mine[63 - T];
  fresh[1024 + GLOBAL_T] = again.value + again.index;
}

KERNEL(counters_that_end_by_wrapping) {  // blocks 1, threads 1
  for (int round = 0; round < n; round++) {
    for (unsigned char i = n - 1; i < n; i--) out[T] += in[i];
    for (unsigned i = n - 1; i < n; i--) out[T] += in[i];
  }
}

KERNEL(every_thread_stores_then_reads_the_same_value) {
  __shared__ volatile float s;
  s = in[0];
  out[T] = s;
}

KERNEL(a_flag_that_ends_a_search) {  // blocks 4, threads 64
  volatile float *found = out;
  if (!*found && in[GLOBAL_T] > 0.99f) *found = 1;
}

KERNEL(short_loops_again_and_again) {
  float sum = 0;
  for (int round = 0; round < 20 * n; round++)
#pragma unroll 1
    for (int i = 0; i < n / 50; i++) sum += in[i];
  out[T] = sum;
}

KERNEL(a_merged_return_before_a_loop_of_barriers) {
  __shared__ float s[32];
  if (n > 0) {
    if (T < 32 ||
        T > n) {
      s[T] = 0;
    } else {
      out[T] += 1;
      return;
    }
  }
  float sum = 0;
  for (int i = 0; i < n; i++) {
    s[T] = in[T + i];
    __syncthreads();
    sum += s[31 - T];
    __syncthreads();
  }
  out[T] += sum;
}

__device__ __noinline__ float total(const float *from, const float *to) {
  float sum = 0;
  while (to != from) sum += *--to;
  return sum;
}

KERNEL(pointers_into_and_just_past_local_arrays) {
  float a[8], b[3][5], *chosen[2] = {a, b[0]};
  for (int i = 0; i < n / 12; i++) a[i] = in[i];
  for (int i = 0; i < n / 20 * 3; i++) chosen[n % 3][i] = in[i];
  const float *oneBased = chosen[T % 2] - 1;
  out[T] = total(a + 2, a + 8) + total(b[1], b[2] + 5) + oneBased[1 + T % 8];
}

__device__ __noinline__ float atomic_maximum(float *at, float value) {
  int old = __float_as_int(*at);
  for (int assumed; value > __int_as_float(old);)
    if (assumed = old, (old = atomicCAS((int *)at, assumed, __float_as_int(value))) == assumed) break;
  return __int_as_float(old);
}

KERNEL(a_maximum_that_returns_the_old_value) {  // blocks 3, threads 64
  fresh[GLOBAL_T] = atomic_maximum(out + T % 4, in[GLOBAL_T]);
}

KERNEL(a_bit_is_tested_before_it_is_set) {  // blocks 3, threads 64
  int *words = (int *)out, node = GLOBAL_T * 7 % n, bit = 1 << node % 32;
  if (!(words[node / 32] & bit) && !(atomicOr(&words[node / 32], bit) & bit)) fresh[atomicAdd(words + 8, 1)] = node;
}

KERNEL(a_stack_without_a_lock) {  // blocks 3, threads 64
  int *top = (int *)out, old = *(volatile int *)top, assumed;
  do {
    assumed = old, top[1 + GLOBAL_T] = old;
    __threadfence();
  } while ((old = atomicCAS(top, assumed, 1 + GLOBAL_T)) != assumed);
}

KERNEL(the_last_block_by_a_vote) {  // blocks 20, threads 64
  fresh[GLOBAL_T] = in[GLOBAL_T];
  __threadfence();
  __syncthreads();
  if (__syncthreads_or(T == 0 && atomicAdd((int *)out, 1) == gridDim.x - 1)) out[1 + T] = fresh[T] + fresh[640 + T];
}

KERNEL(loads_that_the_compiler_speculates) {
  __shared__ float s[64], own;
  s[T] = in[T];
  __syncthreads();
  if (T < 32) s[T] += s[T + 32], __syncwarp();
  out[T] = T < 32 ? s[0] : 0;
  if (T == 0) own = in[1];
  fresh[T] = 1;
  if (T == 0 && own > 0) out[64] = 1;
  for (int k = 0; k < n / 10; k++) in[100 + 64 * k + T] += T == 0 ? own : 0;
}
