#include <cuda_pipeline.h>
#include "test.cuh"

KERNEL(reverse_without_barrier) {
  __shared__ float s[64];
  s[T] = in[T];
  out[T] = s[63 - T];  // want race: writes it on line 6.*Put __syncthreads\(\) after the store on line 6
}

KERNEL(neighbour_without_syncwarp) {
  __shared__ float s[64];
  s[T] = in[T];
  out[T] = s[T ^ 1];  // want race: Put __syncwarp\(\)
}

KERNEL(syncwarp_is_not_enough) {
  __shared__ float s[64];
  s[T] = in[T];
  __syncwarp();
  out[T] = s[T ^ 32];  // want race: Put __syncthreads\(\)
}

KERNEL(syncwarp_of_halves_only) {
  __shared__ float s[64];
  s[T] = in[T];
  __syncwarp(T & 16 ? 0xffff0000 : 0x0000ffff);
  out[T] = s[T ^ 16];  // want race: Put __syncwarp\(\)
}

KERNEL(volatile_reduction) {  // blocks 1, threads 32
  __shared__ volatile float s[64];
  s[T] = in[T], s[T + 32] = in[T + 32];
  __syncthreads();
  for (int step = 16; step > 0; step /= 2) s[T] = s[T] + s[T + step];  // want race: Read into a variable
  if (T == 0) out[0] = s[0];
}

KERNEL(one_warp_tile_is_right_by_luck) {  // blocks 1, threads 32
  __shared__ float s[32];
  float sum = 0;
  for (int i = 0; i < n; i++) {
    s[T] = in[32 * i + T];  // want race: The next tile overwrites
    __syncthreads();
    sum += s[31 - T];
  }
  out[T] = sum;
}

KERNEL(same_tile_again_is_still_a_race) {
  __shared__ float s[64];
  float sum = 0;
  for (int i = 0; i < n; i++) {
    s[T] = out[T + 64 * (i & 1) + 64];  // want race: overwrites
    __syncthreads();
    sum += s[63 - T];
  }
  out[T] = sum;
}

KERNEL(every_lane_to_one_word) {
  __shared__ float s;
  s = in[T];  // want race: both write element 0 of s
  __syncthreads();
  out[T] = s;
}

KERNEL(bytes_against_words) {
  __shared__ __align__(4) char s[256];
  ((int *)s)[T] = n + T;
  if (T == 63) s[2] = 7;  // want race: both write
  __syncthreads();
  out[T] = s[T];
}

KERNEL(sum_without_atomics) {  // blocks 4, threads 1
  out[0] += in[blockIdx.x];  // want race: of block 1 and thread 0 of block 0 both write.*atomicAdd
}

KERNEL(stencil_in_place) {  // blocks 4, threads 1
  in[GLOBAL_T] = in[GLOBAL_T + 1] * 2;  // want race: No barrier synchronizes different blocks
}

KERNEL(global_exchange_in_block) {
  out[T] = in[T];
  out[64 + T] = out[63 - T];  // want race: Put __syncthreads\(\)
}

KERNEL(two_readers_then_one_writes) {  // blocks 3, threads 1
  float old = out[0];
  out[blockIdx.x == 2 ? 0 : 1 + blockIdx.x] = old + 1;  // want race: No barrier synchronizes
}

KERNEL(histogram_not_yet_cleared) {
  __shared__ int bins[64];
  bins[T] = 0;
  atomicAdd(&bins[(T * 7 + n) % 64], 1);  // want race: between the store on line 95 and the atomic
  __syncthreads();
  out[T] = bins[T];
}

KERNEL(histogram_read_too_soon) {
  __shared__ int bins[64];
  bins[T] = 0;
  __syncthreads();
  atomicAdd(&bins[(T * 7 + n) % 64], 1);
  out[T] = bins[T];  // want race: Put __syncthreads\(\) after the atomic
}

KERNEL(last_block_without_fence) {  // blocks 4, threads 1
  out[1 + blockIdx.x] = in[blockIdx.x];
  if (atomicAdd((int *)out, 1) == 3) out[8] = out[1] + out[2];  // want race: of block 3 reads.*must be followed by __threadfence
}

__device__ __noinline__ void put(float *to, float value) { *to = value; }

KERNEL(through_a_generic_pointer) {
  __shared__ float s[64];
  put(n ? s + T : out + T, in[T]);
  out[T] = s[63 - T];  // want race: writes it on line 114
}

KERNEL(copy_not_waited_for) {
  __shared__ float s[64];
  __pipeline_memcpy_async(s + T, in + T, 4);
  __pipeline_commit();
  __syncthreads();
  out[T] = s[T];  // want race: asynchronous copy.*A barrier alone does not wait
}

KERNEL(copy_in_the_newest_group) {
  __shared__ float s[2][64];
  for (int i = 0; i < 2; i++) __pipeline_memcpy_async(&s[i][T], in + T, 4), __pipeline_commit();
  __pipeline_wait_prior(1);
  __syncthreads();
  out[T] = s[0][T];
  out[T] += s[1][T];  // want race: element 64 of s
}

KERNEL(copy_waited_for_after_the_barrier) {
  __shared__ float s[64];
  __pipeline_memcpy_async(s + T, in + T, 4);
  __pipeline_commit();
  __syncthreads();
  __pipeline_wait_prior(0);
  out[T] = s[T % 32];  // want race: Put __syncthreads\(\) after the asynchronous copy
}

KERNEL(copy_over_a_tile_in_use) {
  __shared__ float s[64];
  float sum = 0;
  for (int i = 0; i < 4; i++) {
    __pipeline_memcpy_async(s + T, in + 64 * i + T, 4);  // want race: overwrites
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    sum += s[63 - T];
  }
  out[T] = sum;
}

KERNEL(one_warp_stores_the_same_value_for_all) {
  __shared__ float s[2];
  if (T < 32) s[n & 1] = in[0];
  out[T] = s[0];  // want race: Put __syncthreads\(\)
}

KERNEL(volatile_is_no_atomic) {  // blocks 4, threads 1
  *(volatile float *)out += in[blockIdx.x];  // want race: both write
}

KERNEL(one_sum_for_the_whole_block) {
  __shared__ volatile float sum;
  sum = 0;
  for (int k = 0; k < n; k++) sum += in[k + T];  // want race: drop __shared__
  out[T] = sum;
}
