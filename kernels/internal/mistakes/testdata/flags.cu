// Races around atomics, fences, flags and locks.
#include "test.cuh"

#define COUNT ((int *)out)
#define BLOCK ((int)blockIdx.x)
#define LOCK(at) while (atomicCAS(COUNT + (at), 0, 1)) {} __threadfence()
#define UNLOCK(at) __threadfence(); atomicExch(COUNT + (at), 0)

KERNEL(count_read_after_taking_a_slot) {  // blocks 4, threads 64
  int slot = atomicAdd(COUNT, 1);
  if (slot < 4 * n) fresh[slot] = in[GLOBAL_T];
  __syncthreads();
  if (GLOBAL_T == 255) COUNT[1] = *COUNT;  // want race: another order
}

KERNEL(check_then_add) {  // blocks 4, threads 1
  if (*COUNT < n) atomicAdd(COUNT, 1);  // want race: Use the value that the atomic returns
}

KERNEL(check_then_exchange) {  // blocks 4, threads 1
  if (BLOCK + 1 > *COUNT) atomicExch(COUNT, BLOCK + 1);  // want race: Use a compare-and-swap loop
}

KERNEL(one_compare_and_swap_is_no_loop) {  // blocks 4, threads 1
  atomicCAS(COUNT, *COUNT, *COUNT + 1);  // want race: compare-and-swap loop
}

KERNEL(a_seed_that_is_also_a_result) {  // blocks 4, threads 1
  int old = *COUNT;  // want race: reads element 0 of out
  COUNT[1 + BLOCK] = old;
  for (int seen; (seen = atomicCAS(COUNT, old, old + 1)) != old;) old = seen;
}

KERNEL(position_beside_a_skipped_maximum) {  // blocks 4, threads 1
  if (n - BLOCK > *COUNT) {
    atomicMax(COUNT, n - BLOCK);
    COUNT[1] = BLOCK;  // want race: both write element 1 .*another order
  }
}

KERNEL(volatile_total) {  // blocks 4, threads 1
  atomicAdd(COUNT, 1);
  __threadfence();
  if (BLOCK == 3) COUNT[1] = *(volatile int *)COUNT;  // want race: makes no thread wait
}

KERNEL(volatile_zero) {  // blocks 4, threads 1
  if (BLOCK == 0) *(volatile int *)COUNT = 0;
  atomicAdd(COUNT, 1);  // want race: cudaMemset
}

KERNEL(zeroed_outside_the_lock) {  // blocks 4, threads 1
  if (BLOCK == 0) COUNT[1] = 0;
  LOCK(0);
  COUNT[1] += n;  // want race: another order
  UNLOCK(0);
}

KERNEL(two_locks_for_one_sum) {  // blocks 4, threads 1
  LOCK(BLOCK % 2);
  COUNT[2] += n;  // want race: does not order these
  UNLOCK(BLOCK % 2);
}

KERNEL(a_fence_of_block_scope) {  // blocks 4, threads 1
  LOCK(0);
  COUNT[1] += n;  // want race: must be followed by __threadfence\(\)
  __threadfence_block();
  atomicExch(COUNT, 0);
}

KERNEL(a_ticket_that_is_only_stored) {  // blocks 4, threads 1
  fresh[BLOCK] = in[BLOCK];
  __threadfence();
  COUNT[1 + BLOCK] = atomicAdd(COUNT, 1);
  if (BLOCK == 3) out[8] = fresh[0];  // want race: makes no thread wait
}

KERNEL(waiting_for_another_flag) {  // blocks 4, threads 1
  fresh[BLOCK] = in[BLOCK];
  __threadfence();
  atomicAdd(COUNT + 1, 1);
  if (BLOCK == 3 && atomicAdd(COUNT, 0) == 0) out[8] = fresh[0];  // want race: does not order these
}

KERNEL(reading_whatever_the_flag_says) {  // blocks 2, threads 1
  if (BLOCK == 0) {
    out[1] = in[0];
    __threadfence();
    atomicExch(COUNT, 1);
  } else {
    if (atomicAdd(COUNT, 0) == 0) COUNT[2] = 1;
    out[3] = out[1];  // want race: another order
  }
}

KERNEL(the_same_value_after_a_read) {
  if (T == 0) fresh[0] = out[0];
  out[0] = 7;  // want race: overwrites element 0 of out
}

KERNEL(the_same_value_and_then_another) {  // blocks 2, threads 1
  volatile float *to = out;
  *to = 7;
  if (BLOCK == 1) *to = 9;  // want race: both write
}

KERNEL(a_speculated_load_that_is_kept) {
  __shared__ float s;
  if (T == 0) s = in[0];
  fresh[T] = 1;
  out[T] = T == 40 ? s : 0;  // want race: Thread 40 of block 0 reads element 0 of s
}

#define GUARDED(acquire) acquire; __threadfence(); COUNT[1] += n; UNLOCK(0)

KERNEL(a_lock_with_its_values_swapped) {  // blocks 4, threads 1
  GUARDED(while (atomicCAS(COUNT, 1, 0)) {});  // want race: another order
}

KERNEL(a_lock_that_is_tested_and_then_set) {  // blocks 4, threads 1
  GUARDED(while (atomicAdd(COUNT, 0)) {} atomicExch(COUNT, 1));  // want race: another order
}

KERNEL(a_lock_that_is_entered_when_it_is_held) {  // blocks 4, threads 1
  GUARDED(while (atomicCAS(COUNT, 0, 1) == 0) {});  // want race: another order
}

KERNEL(a_volatile_lock_between_warps) {
  volatile int *lock = COUNT;
  if (T % 32 == 0) { GUARDED(while (*lock) {} *lock = 1); }  // want race: another order
}

KERNEL(a_maximum_by_one_swap) {  // blocks 4, threads 1
  int seen = *COUNT;  // want race: compare-and-swap loop
  if (seen <= BLOCK) atomicCAS(COUNT, seen, BLOCK + 1);
}

KERNEL(a_queue_with_no_barrier_after_the_job) {
  __shared__ int job;
  while (true) {
    if (T == 0) job = atomicAdd(COUNT, 1);  // want race: Put __syncthreads\(\) after the load
    __syncthreads();
    if (job >= 3) break;
    fresh[T] = in[job];
  }
}

KERNEL(a_plain_flag) {  // blocks 2, threads 1
  if (BLOCK == 0) *COUNT = n;
  else while (*COUNT == 0) {}  // want race: Read and write the flag with atomics
}
