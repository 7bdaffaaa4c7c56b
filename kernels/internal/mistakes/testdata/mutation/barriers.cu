// Kernels that order their threads with barriers.

KERNEL(reverse) {  // blocks 2, threads 64
  __shared__ int s[64];
  s[T] = VALUE(GLOBAL_T);
  __syncthreads();
  out[GLOBAL_T] = s[63 - T];
}

KERNEL(tree_reduction) {  // blocks 33, threads 128
  __shared__ int s[128];
  s[T] = GUARD(GLOBAL_T < N) ? VALUE(GLOBAL_T) : 0;
  __syncthreads();
  for (int step = 64; step > 0; step /= 2) {
    if (GUARD(T < step)) s[T] += s[T + step];
    __syncthreads();
  }
  if (GUARD(T == 0)) atomicAdd(out, s[0]);  // wrong: every thread adds the sum
}

KERNEL(interleaved_reduction) {  // blocks 4, threads 64
  __shared__ int s[64];
  s[T] = VALUE(GLOBAL_T);
  for (int step = 1; step < 64; step *= 2) {
    __syncthreads();
    if (GUARD(T % (2 * step) == 0)) s[T] += s[T + step];
  }
  if (GUARD(T == 0)) out[BLOCK] = s[0];
}

KERNEL(last_warp_reduction) {  // blocks 2, threads 64
  __shared__ int s[64];
  s[T] = VALUE(GLOBAL_T);
  __syncthreads();
  if (T >= 32) return;
  int sum = s[T];
  for (int step = 32; step > 0; step /= 2) {
    sum += s[T + step];
    __syncwarp();
    s[T] = sum;
    __syncwarp();
  }
  if (GUARD(T == 0)) out[BLOCK] = sum;
}

KERNEL(shuffle_reduction) {  // blocks 3, threads 128
  __shared__ int sums[4];
  int sum = warp_sum(VALUE(GLOBAL_T));
  if (GUARD(T % 32 == 0)) sums[T / 32] = sum;
  __syncthreads();
  sum = warp_sum(GUARD(T < 4) ? sums[T] : 0);
  if (GUARD(T == 0)) out[BLOCK] = sum;
}

KERNEL(reduction_in_global_memory) {  // blocks 2, threads 64
  int *mine = fresh + 64 * BLOCK;
  mine[T] = VALUE(GLOBAL_T);
  for (int step = 32; step > 0; step /= 2) {
    __syncthreads();
    if (GUARD(T < step)) mine[T] += mine[T + step];
  }
  if (GUARD(T == 0)) out[BLOCK] = mine[0];
}

KERNEL(kogge_stone_scan) {  // blocks 2, threads 64
  __shared__ int s[64];
  s[T] = VALUE(GLOBAL_T);
  for (int step = 1; step < 64; step *= 2) {
    __syncthreads();
    int before = GUARD(T >= step) ? s[T - step] : 0;
    __syncthreads();
    s[T] += before;
  }
  out[GLOBAL_T] = s[T];
}

KERNEL(double_buffered_scan) {  // blocks 2, threads 64
  __shared__ int s[2][64];
  int from = 0;
  s[0][T] = VALUE(GLOBAL_T);
  for (int step = 1; step < 64; step *= 2, from ^= 1) {
    __syncthreads();
    s[from ^ 1][T] = s[from][T] + (GUARD(T >= step) ? s[from][T - step] : 0);
  }
  out[GLOBAL_T] = s[from][T];
}

KERNEL(brent_kung_scan) {  // blocks 1, threads 64
  __shared__ int s[128];
  s[T] = VALUE(T), s[T + 64] = VALUE(T + 64);
  for (int step = 1; step <= 64; step *= 2) {
    __syncthreads();
    int i = (T + 1) * 2 * step - 1;
    if (GUARD(i < 128)) s[i] += s[i - step];
  }
  for (int step = 32; step > 0; step /= 2) {
    __syncthreads();
    int i = (T + 1) * 2 * step - 1;
    if (GUARD(i + step < 128)) s[i + step] += s[i];
  }
  __syncthreads();
  out[T] = s[T], out[T + 64] = s[T + 64];
}

KERNEL(tiled_product) {  // blocks 4, threads 64
  __shared__ int a[8][8], b[8][8];
  int y = T / 8, x = T % 8, row = BLOCK / 2 * 8 + y, column = BLOCK % 2 * 8 + x, sum = 0;
  for (int k0 = 0; k0 < n - 4; k0 += 8) {
    a[y][x] = VALUE(row * 96 + k0 + x), b[y][x] = VALUE(2048 + (k0 + y) * 16 + column);
    __syncthreads();
    for (int k = 0; k < 8; k++) sum += a[y][k] * b[k][x];
    __syncthreads();
  }
  out[row * 16 + column] = sum;
}

KERNEL(double_buffered_tiles) {  // blocks 2, threads 64
  __shared__ int s[2][64];
  int sum = 0;
  s[0][T] = VALUE(T);
  for (int i = 0; i < 64; i++) {
    __syncthreads();
    if (GUARD(i < 63)) s[~i & 1][T] = VALUE(64 * (i + 1) + T);
    sum += s[i & 1][63 - T];
  }
  out[GLOBAL_T] = sum;
}

KERNEL(asynchronous_copies) {  // blocks 2, threads 64
  __shared__ int s[2][64];
  int sum = 0;
  __pipeline_memcpy_async(&s[0][T], in + T, 4);
  __pipeline_commit();
  for (int i = 0; i < 8; i++) {
    __pipeline_memcpy_async(&s[~i & 1][T], in + 64 * (i + 1) + T, 4);
    __pipeline_commit();
    WAIT(__pipeline_wait_prior(1));
    __syncthreads();
    sum += s[i & 1][63 - T] & 255;
    __syncthreads();
  }
  out[GLOBAL_T] = sum;
}

KERNEL(transposes_in_a_loop) {  // blocks 2, threads 256
  __shared__ int tile[16][17];
  for (int first = 256 * BLOCK; first < N; first += 256 * BLOCKS) {
    tile[T / 16][T % 16] = VALUE(first + T);
    __syncthreads();
    out[first + T] = tile[T % 16][T / 16];
    __syncthreads();
  }
}

KERNEL(stencil_with_halo) {  // blocks 64, threads 64
  __shared__ int s[66];
  s[T + 1] = VALUE(GLOBAL_T);
  if (GUARD(T == 0))
    s[0] = GUARD(BLOCK > 0) ? VALUE(GLOBAL_T - 1) : 0;
  if (GUARD(T == 63))
    s[65] = GUARD(GLOBAL_T + 1 < N) ? VALUE(GLOBAL_T + 1) : 0;
  __syncthreads();
  out[GLOBAL_T] = s[T] + s[T + 1] + s[T + 2];
}

KERNEL(jacobi_in_one_block) {  // blocks 1, threads 128
  __shared__ int s[128];
  s[T] = VALUE(T);
  for (int i = 0; i < n / 20; i++) {
    __syncthreads();
    int mean = (s[(T + 1) % 128] + s[(T + 127) % 128]) / 2;
    __syncthreads();
    s[T] = mean;
  }
  out[T] = s[T];
}

KERNEL(bitonic_sort) {  // blocks 1, threads 128
  __shared__ int s[128];
  s[T] = VALUE(T);
  for (int size = 2; size <= 128; size *= 2)
    for (int step = size / 2; step > 0; step /= 2) {
      __syncthreads();
      if (GUARD((T ^ step) > T)) {
        int a = s[T], b = s[T ^ step];
        if ((a > b) == ((T & size) == 0)) s[T] = b, s[T ^ step] = a;
      }
    }
  __syncthreads();
  out[T] = s[T];
}

KERNEL(scratch_used_twice) {  // blocks 2, threads 64
  __shared__ int s[2];
  int v = VALUE(GLOBAL_T), sum = warp_sum(v);
  if (T % 32 == 0) s[T / 32] = sum;
  __syncthreads();
  v -= (s[0] + s[1]) / 64;
  sum = warp_sum(v * v);
  __syncthreads();
  if (T % 32 == 0) s[T / 32] = sum;
  __syncthreads();
  out[GLOBAL_T] = s[0] + s[1] + v;
}

KERNEL(tiles_of_eight_lanes) {  // blocks 1, threads 32
  __shared__ int s[32];
  unsigned tile = 0xff << (T & 24);
  s[T] = VALUE(T);
  __syncwarp(tile);
  int other = s[T ^ 7];
  __syncwarp(tile);
  s[T] = other + T;
  __syncwarp();
  out[T] = s[31 - T];
}

KERNEL(producer_and_consumers) {  // blocks 1, threads 128
  __shared__ int s[32];
  for (int i = 0; i < 4; i++)
    if (T < 32) {
      s[T] = VALUE(32 * i + T);
      WAIT(asm volatile("bar.arrive 1, 128;" ::: "memory"));
      WAIT(asm volatile("bar.sync 2, 128;" ::: "memory"));
    } else {
      WAIT(asm volatile("bar.sync 1, 128;" ::: "memory"));
      out[128 * i + T] = s[~T & 31];
      WAIT(asm volatile("bar.arrive 2, 128;" ::: "memory"));
    }
}

KERNEL(writer_meets_each_reader) {  // blocks 1, threads 160
  __shared__ int s;
  if (T == 0) s = VALUE(0);
  __syncthreads();
  if (T >= 32) {
    out[T] = s;
    asm volatile("bar.arrive %0, 64;" ::"r"(T / 32) : "memory");
    return;
  }
  WAIT(asm volatile("bar.sync 1, 64;" ::: "memory"));
  WAIT(asm volatile("bar.sync 2, 64;" ::: "memory"));
  WAIT(asm volatile("bar.sync 3, 64;" ::: "memory"));
  WAIT(asm volatile("bar.sync 4, 64;" ::: "memory"));
  if (T == 0) s = 0, out[0] = *(volatile int *)&s;
}

KERNEL(vector_add) {  // blocks 43, threads 96
  if (GUARD(GLOBAL_T < N)) out[GLOBAL_T] = VALUE(GLOBAL_T) + n;
}
