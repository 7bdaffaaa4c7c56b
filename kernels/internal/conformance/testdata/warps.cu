#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "test.cuh"

constexpr unsigned ALL = ~0u;

TEST(shuffles) {
  unsigned v = in[t], from = in[t + 64];
  for (int width = 2; width <= 32; width *= 4) {
    put(__shfl_sync(ALL, v, from, width)), put(__shfl_sync(ALL, v, 5, width));
    put(__shfl_up_sync(ALL, v, 3, width)), put(__shfl_down_sync(ALL, v, from % 8, width));
    put(__shfl_xor_sync(ALL, v, 9, width));
  }
  put(__shfl_xor_sync(ALL, v / 3.0, 1));
  unsigned inside;
  asm volatile("{ .reg .pred p; shfl.sync.down.b32 %0|p, %0, 5, 0x100f, -1; selp.u32 %1, 1, 0, p; }" : "+r"(v), "=r"(inside));
  put(v), put(inside);
  if (lane < 16) put(__shfl_xor_sync(0xffff, v, 3));
  else put(__shfl_sync(0xffff0000, v, 20));
}

// Both sides of a branch meet at one shuffle, though each has its own instruction.
TEST(shuffle_across_branches) {
  unsigned v = in[t];
  if (lane % 2) put(__shfl_xor_sync(ALL, v * 3, 1)), put(1);
  else put(__shfl_xor_sync(ALL, in[v % 64], 1) + 7);
}

TEST(votes) {
  bool odd = in[t] % 2;
  put(__ballot_sync(ALL, odd)), put(__ballot_sync(ALL, !odd)), put(__activemask());
  put(__all_sync(ALL, t < 40)), put(__any_sync(ALL, t > 40)), put(__uni_sync(ALL, t > 40));
  unsigned mask = __ballot_sync(ALL, lane % 3 == 0);
  if (lane % 3 == 0) put(__ballot_sync(mask, odd)), put(__all_sync(mask, lane % 3 == 0));
}

TEST(matches) {
  int same;
  put(__match_any_sync(ALL, in[t] % 5)), put(__match_any_sync(ALL, (u64)(in[t] % 3) << 40));
  put(__match_all_sync(ALL, t / 40, &same)), put(same);
  if (lane >= 8) put(__match_any_sync(0xffffff00, lane / 5)), put(__match_all_sync(0xffffff00, 7ull, &same));
}

TEST(reductions) {
  unsigned v = in[t];
  put(__reduce_add_sync(ALL, v)), put(__reduce_min_sync(ALL, v)), put(__reduce_max_sync(ALL, v));
  put(__reduce_min_sync(ALL, (int)v)), put(__reduce_max_sync(ALL, (int)v));
  put(__reduce_and_sync(ALL, v | 0xf0f0)), put(__reduce_or_sync(ALL, v & 0xf0f0)), put(__reduce_xor_sync(ALL, v));
  put(__reduce_add_sync(lane < 10 ? 0x3ff : ~0x3ff, v));
}

TEST(warp_barriers) {
  __shared__ unsigned words[THREADS];
  words[t] = in[t];
  for (int step = 16; step; step /= 2) {
    __syncwarp();
    if (lane < step) words[t] += words[t + step];
  }
  __syncwarp();
  put(words[t - lane]);
  __syncwarp();
  if (lane < 8) {
    words[t] = t;
    __syncwarp(0xff);
    put(words[t ^ 7]);
  }
}

TEST(counting_barriers) {
  put(__syncthreads_count(in[t] % 3)), put(__syncthreads_and(t < 63)), put(__syncthreads_and(t < 64));
  put(__syncthreads_or(t == 40)), put(__syncthreads_or(t == 64));
}

TEST(exit_before_barrier) {
  __shared__ unsigned words[THREADS];
  if (t >= 40) return;
  words[t] = in[t];
  __syncthreads();
  put(words[39 - t]);
}

// One warp produces and the other consumes.
TEST(named_barriers) {
  __shared__ unsigned words[32];
  for (int round = 0; round < 3; round++) {
    if (t < 32) {
      words[lane] = in[round * 32 + lane];
      asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      put(words[31 - lane]);
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
  asm volatile("barrier.sync %0, 32;" ::"r"(3 + t / 32) : "memory");
}

TEST(cooperative) {
  namespace cg = cooperative_groups;
  auto block = cg::this_thread_block();
  auto eight = cg::tiled_partition<8>(block);
  put(cg::reduce(eight, in[t], cg::plus<unsigned>())), put(eight.shfl(in[t], 3)), put(eight.ballot(in[t] % 2));
  put(cg::reduce(cg::tiled_partition<32>(block), t * 0.1f, cg::greater<float>()));
  eight.sync(), block.sync();
}
