// Kernels that order their threads with fences, and flags or locks.

KERNEL(lock_for_each_block) {  // blocks 4, threads 32
  if (T > 0) return;
  WAIT(while (atomicCAS(out, 0, 1)) {});
  __threadfence();
  out[1] += VALUE(BLOCK);
  __threadfence();
  atomicExch(out, 0);
}

KERNEL(lock_among_lanes) {  // blocks 2, threads 40
  for (bool done = false; !done;)
    if (GUARD(atomicExch(out, 1) == 0)) {
      __threadfence();
      out[1] += VALUE(GLOBAL_T), done = true;
      __threadfence();
      *(volatile int *)out = 0;
    }
}

KERNEL(lock_held_by_a_whole_block) {  // blocks 3, threads 64
  WAIT(if (T == 0) while (atomicCAS(out, 0, 1)) {});
  __syncthreads();
  __threadfence();
  out[64 + T] += VALUE(GLOBAL_T);
  __threadfence();
  __syncthreads();
  if (GUARD(T == 0)) atomicExch(out, 0);  // harmless: no thread gets here before all have finished
}

KERNEL(lock_in_shared_memory) {  // blocks 2, threads 96
  __shared__ int lock, sum;
  if (T == 0) lock = 0, sum = 0;
  __syncthreads();
  if (T % 32 == 0) {
    WAIT(while (atomicCAS(&lock, 0, 1)) {});
    __threadfence_block();  // harmless: shared memory has no cache to lag behind the lock
    sum += VALUE(GLOBAL_T);
    __threadfence_block();
    atomicExch(&lock, 0);
  }
  __syncthreads();
  out[GLOBAL_T] = sum;
}

KERNEL(lock_for_each_bucket) {  // blocks 4, threads 32
  int *lock = out + VALUE(GLOBAL_T) % 8;
  WAIT(while (*(volatile int *)lock || atomicCAS(lock, 0, 1)) {});
  __threadfence();
  lock[8] += VALUE(GLOBAL_T);
  __threadfence();
  atomicExch(lock, 0);
}

KERNEL(ticket_lock) {  // blocks 4, threads 1
  volatile int *serving = out + 1;
  int ticket = atomicAdd(out, 1);
  WAIT(while (*serving != ticket) {});
  __threadfence();
  out[2] += VALUE(BLOCK);
  __threadfence();
  *serving = *serving + 1;
}

KERNEL(lock_by_acquire_and_release) {  // blocks 4, threads 1
  WAIT(for (int was = 1; was;) asm volatile("atom.acquire.gpu.exch.b32 %0, [%1], 1;" : "=r"(was) : "l"(out) : "memory"));
  out[1] += VALUE(BLOCK);
  asm volatile("st.release.gpu.u32 [%0], 0;" ::"l"(out) : "memory");
}

KERNEL(last_block_reduction) {  // blocks 6, threads 64
  __shared__ bool last;
  if (T == 0) {
    fresh[BLOCK] = VALUE(BLOCK);
    __threadfence();
    last = atomicInc((unsigned *)out, BLOCKS) == BLOCKS - 1;
  }
  __syncthreads();
  if (GUARD(last)) {
    int sum = warp_sum(GUARD(T < BLOCKS) ? fresh[T] : 0);
    if (T == 0) out[1] = sum, out[0] = 0;
  }
}

KERNEL(last_block_with_volatile_sums) {  // blocks 5, threads 64
  __shared__ int s[64];
  __shared__ bool last;
  volatile int *partial = fresh;
  partial[GLOBAL_T] = VALUE(GLOBAL_T);
  __threadfence();
  __syncthreads();
  if (T == 0) last = atomicAdd(out, 1) == BLOCKS - 1;
  __syncthreads();
  if (!last) return;
  int most = 0;
  for (int b = 0; b < BLOCKS; b++)
    if (partial[64 * b + T] > most) most = partial[64 * b + T];
  s[T] = most;
  __syncthreads();
  out[1 + T] = s[63 - T];
}

KERNEL(last_block_reads_the_total) {  // blocks 5, threads 96
  __shared__ bool last;
  atomicAdd(out + 1, VALUE(GLOBAL_T));
  __syncthreads();
  if (T == 0) {
    __threadfence();
    last = atomicAdd(out, 1) == BLOCKS - 1;
  }
  __syncthreads();
  if (GUARD(last)) out[2 + T] = out[1] / (T + 1);
}

KERNEL(last_warp_by_shuffle) {  // blocks 4, threads 32
  fresh[GLOBAL_T] = VALUE(GLOBAL_T);
  __threadfence();
  __syncwarp();
  int ticket = __shfl_sync(FULL, T == 0 ? atomicAdd(out, 1) : 0, 0);
  if (GUARD(ticket == BLOCKS - 1)) out[1 + T] = fresh[T] + fresh[32 + T] + fresh[64 + T] + fresh[96 + T];
}

KERNEL(chained_scan) {  // blocks 6, threads 64
  __shared__ int turn, before;
  if (T == 0) {
    turn = atomicAdd(out, 1);
    int *ready = out + 1, sum = 0;
    if (GUARD(turn > 0)) {
      WAIT(while (atomicAdd(&ready[turn - 1], 0) == 0) {});
      sum = fresh[turn - 1];
    }
    before = sum, fresh[turn] = sum + VALUE(turn);
    __threadfence();
    atomicAdd(&ready[turn], 1);
  }
  __syncthreads();
  out[64 * (turn + 1) + T] = before + T;
}

KERNEL(look_back_scan) {  // blocks 7, threads 32
  __shared__ int before;
  volatile int *state = out + 1, *own = fresh, *inclusive = fresh + 32;
  int turn = __shfl_sync(FULL, T == 0 ? atomicAdd(out, 1) : 0, 0), total = warp_sum(VALUE(32 * turn + T));
  if (T == 0) {
    own[turn] = total;
    __threadfence();
    state[turn] = 1;
    int sum = 0;
    for (int b = turn - 1; b >= 0; b--) {
      int seen = 1 + (b < turn - 2);
      WAIT(for (int needed = seen; (seen = state[b]) < needed;) {});
      if (seen == 2 && b < turn - 1) {
        sum += inclusive[b];
        break;
      }
      sum += own[b];
    }
    before = sum, inclusive[turn] = sum + total;
    __threadfence();
    state[turn] = 2;
  }
  __syncwarp();
  out[32 * (turn + 1) + T] = before;
}

KERNEL(look_back_with_packed_words) {  // blocks 6, threads 64
  __shared__ int turn, before;
  volatile int *words = out + 1;
  if (T == 0) {
    turn = atomicAdd(out, 1);
    int word = 1;
    while (turn > 0 && (word = words[turn - 1]) == 0) {}
    before = word >> 1, words[turn] = word + 2 * VALUE(turn);
  }
  __syncthreads();
  out[64 * (turn + 1) + T] = before;
}

KERNEL(split_sum_in_turns) {  // blocks 4, threads 64
  __shared__ int turn;
  volatile int *finished = out + 1;
  if (T == 0) turn = atomicAdd(out, 1);
  __syncthreads();
  WAIT(while (*finished < turn) {});
  __threadfence();
  out[64 + T] = out[64 + T] * 3 + VALUE(64 * turn + T);
  __syncthreads();
  if (T == 0) {
    __threadfence();
    *finished = turn + 1;
  }
}

KERNEL(one_warp_waits_for_another) {  // blocks 2, threads 64
  __shared__ volatile int ready;
  __shared__ int s[32];
  if (T == 0) ready = 0;
  __syncthreads();
  if (T < 32) {
    s[T] = VALUE(GLOBAL_T);
    __syncwarp();
    if (T == 0) {
      __threadfence_block();
      ready = 1;
    }
  } else {
    WAIT(while (!ready) {});
    out[GLOBAL_T] = s[63 - T];
  }
}
