// Kernels that combine their threads' values with atomics.

KERNEL(global_histogram) {  // blocks 43, threads 96
  if (GUARD(GLOBAL_T < N)) atomicAdd(&out[VALUE(GLOBAL_T)], 1);
}

KERNEL(private_histogram) {  // blocks 8, threads 128
  __shared__ int bins[16];
  if (GUARD(T < 16)) bins[T] = 0;
  __syncthreads();
  atomicAdd(&bins[VALUE(GLOBAL_T) % 16], 1);
  __syncthreads();
  if (GUARD(T < 16)) atomicAdd(&out[T], bins[T]);
}

KERNEL(histogram_for_each_warp) {  // blocks 2, threads 64
  __shared__ int bins[2][32];
  bins[T / 32][T % 32] = 0;
  __syncwarp();
  for (int i = GLOBAL_T; i < N; i += 128) atomicAdd_block(&bins[T / 32][VALUE(i) % 32], 1);
  __syncthreads();
  if (GUARD(T < 32)) atomicAdd(&out[T], bins[0][T] + bins[1][T]);
}

KERNEL(histogram_in_each_blocks_own_part) {  // blocks 4, threads 64
  int *bins = fresh + 64 * BLOCK;
  bins[T] = 0;
  __syncthreads();
  atomicAdd_block(&bins[VALUE(GLOBAL_T) % 64], 1);
  __syncthreads();
  atomicAdd(&out[T], bins[T]);
}

KERNEL(shared_counter) {  // blocks 2, threads 32
  __shared__ int count;
  if (GUARD(T == 0)) count = 0;  // harmless: all store the same value
  __syncthreads();
  atomicAdd(&count, VALUE(GLOBAL_T));
  __syncthreads();
  if (T == 31) out[BLOCK] = count;
}

KERNEL(volatile_counter) {  // blocks 1, threads 64
  __shared__ int count;
  volatile int *seen = &count;
  if (T == 0) *seen = 0;
  __syncthreads();
  atomicAdd(&count, VALUE(T));
  __syncthreads();
  out[T] = *seen;
}

KERNEL(position_of_the_maximum) {  // blocks 2, threads 128
  __shared__ int most, where;
  if (T == 0) most = 0, where = N;
  __syncthreads();
  atomicMax(&most, VALUE(GLOBAL_T));
  __syncthreads();
  if (VALUE(GLOBAL_T) == most) atomicMin(&where, GLOBAL_T);
  __syncthreads();
  if (T == 0) out[BLOCK] = where;
}

KERNEL(maximum_that_skips_atomics) {  // blocks 43, threads 96
  if (GUARD(GLOBAL_T < N) && VALUE(GLOBAL_T) > *out) atomicMax(out, VALUE(GLOBAL_T));
}

KERNEL(compare_and_swap_loop) {  // blocks 3, threads 64
  __shared__ unsigned product;
  if (T == 0) product = 1;
  __syncthreads();
  unsigned old = product, assumed;
  do {
    assumed = old;
    old = atomicCAS(&product, assumed, assumed * (VALUE(GLOBAL_T) | 1));
  } while (old != assumed);
  __syncthreads();
  if (T == 0) out[BLOCK] = product;
}

KERNEL(compaction) {  // blocks 4, threads 64
  __shared__ int count, first, kept[64];
  if (T == 0) count = 0;
  __syncthreads();
  if (VALUE(GLOBAL_T) > 99) kept[atomicAdd(&count, 1)] = VALUE(GLOBAL_T);
  __syncthreads();
  if (GUARD(T == 63)) first = atomicAdd(out, count);
  __syncthreads();
  if (GUARD(T < count)) fresh[first + T] = kept[T];
}

KERNEL(work_queue) {  // blocks 3, threads 64
  __shared__ int task;
  for (;;) {
    if (GUARD(T == 0)) task = atomicAdd(out, 1);
    __syncthreads();
    int mine = task;
    __syncthreads();
    if (mine >= 10) return;
    out[64 * (mine + 1) + T] = VALUE(64 * mine + T);
  }
}

KERNEL(hash_table) {  // blocks 4, threads 64
  __shared__ int keys[512], counts[512];
  for (int i = T; i < 512; i += 64) keys[i] = -1, counts[i] = 0;
  __syncthreads();
  int key = VALUE(GLOBAL_T) % 50, slot = key % 7;
  for (;; slot++) {
    int found = keys[slot];
    if (found == -1) found = atomicCAS(&keys[slot], -1, key);
    if (found == -1 || found == key) break;
  }
  atomicAdd(&counts[slot], 1);
  __syncthreads();
  out[GLOBAL_T] = counts[slot];
}

KERNEL(search_by_levels) {  // blocks 1, threads 128
  __shared__ int level[128], frontier[2][128], sizes[2];
  level[T] = T ? -1 : 0;
  if (T == 0) frontier[0][0] = 0, sizes[0] = 1;
  for (int depth = 0; depth < 6; depth++) {
    int now = depth & 1;
    if (T == 0) sizes[!now] = 0;
    __syncthreads();
    if (GUARD(T < sizes[now]))
      for (int edge = 0; edge < 3; edge++) {
        int to = VALUE(3 * frontier[now][T] + edge) % 128;
        if (level[to] < 0 && atomicCAS(&level[to], -1, depth + 1) < 0) frontier[!now][atomicAdd(&sizes[!now], 1)] = to;
      }
    __syncthreads();
  }
  out[T] = level[T];
}
