// Each kernel has one race, and the program checks each one's result.
#include <cuda_pipeline.h>

#include <cstdio>

#define T ((int)threadIdx.x)
#define BLOCK ((int)blockIdx.x)

__global__ void next_tile(int *v, int tiles) {
  __shared__ int s[64];
  for (int i = 0; i < tiles; i++) {
    s[T] = i + T;
    __syncthreads();
    v[T] += s[63 - T];  // @tile
  }
}

__global__ void neighbour(int *v) {
  __shared__ int s[32];
  s[T] = T;  // @lane
  v[T] = s[T ^ 1];
}

__global__ void shift(int *v) {
  __shared__ int s[65];
  s[T + 1] = T;
  __syncthreads();
  s[T] = s[T + 1];
  __syncthreads();
  v[T] = s[T];
}

__global__ void sum(int *v) { *v += T; }

__global__ void least(int *v) {
  if (-T - BLOCK < *v) *v = -T - BLOCK;
}

__global__ void product(int *v) { *v = *v * 2 + 1; }

__global__ void own_sum(int *v, int n) {
  __shared__ volatile int total;
  total = 0;
  for (int i = 0; i < n; i++) total += T;
  v[T] = total;
}

__global__ void no_block_index(int *v) { v[T] = 32 * BLOCK + T; }

__global__ void in_place(int *v, int *to) { to[BLOCK] = v[(BLOCK + 1) % 4] + BLOCK + 1; }

__global__ void two_tiles(int *v) {
  extern __shared__ int a[];
  int *b = a + 32;
  a[T] = T;
  b[T] = 100;
  __syncthreads();
  v[T] = a[63 - T] + b[63 - T];
}

__global__ void last_block(int *v) {
  v[2 + BLOCK] = BLOCK;  // @partial
  if (atomicAdd(v + 1, 1) == 3) v[0] = v[2] + v[3] + v[4] + v[5];
}

__global__ void stale(int *v) {
  while (atomicCAS(v + 1, 0, 1)) {}
  v[0] += BLOCK;  // @stale
  __threadfence();
  atomicExch(v + 1, 0);
}

__global__ void plain_unlock(int *v) {
  while (atomicCAS(v + 1, 0, 1)) {}
  __threadfence();
  v[0] += 2;
  __threadfence();
  v[1] = 0;
}

__global__ void block_lock(int *v) {
  __shared__ int lock, count;
  if (T == 0) lock = count = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1)) {}
  count += T;  // @count
  atomicExch(&lock, 0);
  __syncthreads();
  v[T] = count;
}

__global__ void first_claim(int *v) {
  if (v[1] == 0) atomicAdd(v + 1, 1), atomicAdd(v, 1);
}

__global__ void copy(int *v) {
  __shared__ int s[32];
  __pipeline_memcpy_async(s + T, v + 32 + T, 4);
  __pipeline_commit();
  v[T] = s[T] + 5;
}

int *v, wrong;

void expect(int index, int want) {
  int got;
  cudaMemcpy(&got, v + index, sizeof got, cudaMemcpyDeviceToHost);
  cudaMemset(v, 0, 128 * sizeof(int));
  if (got != want) printf("got %d, want %d\n", got, want), wrong++;
}

int main() {
  cudaMalloc(&v, 128 * sizeof(int));
  cudaMemset(v, 0, 128 * sizeof(int));
  next_tile<<<1, 64>>>(v, 3), expect(0, 192);
  neighbour<<<1, 32>>>(v), expect(4, 5);
  shift<<<1, 64>>>(v), expect(31, 31);
  sum<<<2, 64>>>(v), expect(0, 64 * 63);
  least<<<2, 32>>>(v), expect(0, -32);
  product<<<2, 4>>>(v), expect(0, 255);
  own_sum<<<1, 32>>>(v, 3), expect(7, 21);
  no_block_index<<<2, 32>>>(v), expect(40, 40);
  in_place<<<4, 1>>>(v, v), expect(3, 4);
  two_tiles<<<1, 64, 128 * sizeof(int)>>>(v), expect(0, 163);
  last_block<<<4, 1>>>(v), expect(0, 6);
  stale<<<4, 1>>>(v), expect(0, 6);
  plain_unlock<<<4, 1>>>(v), expect(0, 8);
  block_lock<<<1, 4>>>(v), expect(0, 6);
  first_claim<<<4, 1>>>(v), expect(0, 1);
  copy<<<1, 32>>>(v), expect(0, 5);
  return wrong;
}

//: run FILE
//: exit 1
//: says Put __syncthreads\(\) after the load on line @tile
//: fix v[T] += s[63 - T]; => v[T] += s[63 - T]; __syncthreads();
//: says Put __syncwarp\(\) after the store on line @lane
//: fix v[T] = s[T ^ 1]; => __syncwarp(); v[T] = s[T ^ 1];
//: says Read into a variable, call __syncthreads\(\), and only then write
//: fix s[T] = s[T + 1]; => int next = s[T + 1]; __syncthreads(); s[T] = next;
//: says Use atomicAdd\.
//: fix *v += T; => atomicAdd(v, T);
//: says Use atomicMin
//: fix if (-T - BLOCK < *v) *v = -T - BLOCK; => atomicMin(v, -T - BLOCK);
//: says Use a compare-and-swap loop
//: fix *v = *v * 2 + 1; => for (int old = *v, seen; (seen = atomicCAS(v, old, old * 2 + 1)) != old;) old = seen;
//: says If each needs its own, drop __shared__
//: fix __shared__ volatile int total; => int total;
//: says Give each element to one thread: check that the index uses blockIdx
//: fix v[T] = 32 * BLOCK + T; => v[32 * BLOCK + T] = 32 * BLOCK + T;
//: says Write to a separate array
//: fix (v, v), expect(3, 4) => (v, v + 4), expect(7, 4)
//: says start the second after the whole of the first
//: fix a + 32; => a + 64;
//: says the store on line @partial must be followed by __threadfence\(\)
//: fix v[2 + BLOCK] = BLOCK; => v[2 + BLOCK] = BLOCK; __threadfence();
//: says Put __threadfence\(\) after the wait, before the load on line @stale
//: fix v[0] += BLOCK; => __threadfence(); v[0] += BLOCK;
//: says write it only with atomics
//: fix v[1] = 0; => atomicExch(v + 1, 0);
//: says Put __threadfence_block\(\) after the store on line @count
//: fix count += T; => count += T; __threadfence_block();
//: says Use the value that the atomic returns
//: fix if (v[1] == 0) atomicAdd(v + 1, 1), => if (atomicAdd(v + 1, 1) == 0)
//: says Commit the copy and wait for its group
//: fix v[T] = s[T] + 5; => __pipeline_wait_prior(0); __syncthreads(); v[T] = s[T] + 5;
