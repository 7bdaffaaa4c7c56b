// Kernels that reach memory in every way that the probe must follow. Each runs
// with 4096 bytes of dynamic shared memory, and arrays of 65,536 floats.
#include <cstdio>

#define KERNEL(name) extern "C" __global__ void name(const float *in, float *out, int n)

__device__ int thread() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__device__ int place() {
  int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  return block * blockDim.x * blockDim.y * blockDim.z + thread();
}

KERNEL(branches) {
  int i = place();
  if (i >= n) return;
  float sum = 0;
  if (i % 3 == 0) {
    sum = in[2 * i];
    if (sum > 0) sum += in[3 * i];
  } else {
    out[n + i] = 1;
  }
#pragma unroll 1
  for (int k = 0; k < i % 5; k++) sum += in[i + 64 * k];
  out[i] += sum;
}

KERNEL(guarded) {
  int i = place();
  float x = 0;
  asm volatile("{ .reg .pred p; setp.eq.s32 p, %2, 0; @p ld.global.f32 %0, [%1+-4]; @!p st.global.f32 [%3], %0; }"
               : "+f"(x) : "l"(in + i + 1), "r"(i % 4), "l"(out + i));
  out[n + i] = x;
}

__device__ __noinline__ float fetch(const float *from, int i) { return from[i]; }

KERNEL(generic) {
  __shared__ float tile[1024];
  float own[4] = {1, 2, 3, 4};
  tile[thread()] = in[place()];
  __syncthreads();
  const float *from[] = {in, tile, own};
  out[place()] = fetch(tile, thread() / 2) + fetch(in, thread() * 2) + fetch(own, n % 4) + fetch(from[thread() % 3], thread() % 4);
}

__device__ int calls;
__constant__ int strides[2] = {1, 8};

KERNEL(variables) {
  if (thread() % 16 == 0) atomicAdd(&calls, 1);
  out[place()] = in[thread() * strides[blockIdx.x % 2]];
}

KERNEL(dynamic) {
  __shared__ int count;
  extern __shared__ float2 pairs[];
  if (thread() == 0) count = 0;
  pairs[thread() * 2] = ((const float2 *)in)[place()];
  __syncthreads();
  atomicAdd(&count, 1);
  int all = __syncthreads_count(thread() % 2);
  out[place()] = pairs[thread() / 2 * 2].y + count + all;
}

KERNEL(async_copy) {
  __shared__ __align__(16) float rows[512];
  unsigned to = __cvta_generic_to_shared(rows + thread() * 4), x, y;
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(in + place() * 4), "r"(thread() % 3 ? 16 : 0));
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];" : "=r"(x), "=r"(y) : "r"(to));
  out[place()] = x ^ y;
}

// The first warp fills its window long before the second, which waits for it by count.
KERNEL(counted_barrier) {
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < 20; k++) {
    if (thread() < 32) sum += in[k * 64 + thread()] * in[k];
    asm volatile("bar.sync 1, 64;" ::: "memory");
  }
  out[place()] = sum;
}

template <int LIVE> __device__ void juggle(const float *in, float *out, int n) {
  float sums[LIVE] = {};
#pragma unroll 1
  for (int k = 0; k < n % 7 + 2; k++) {
    float x = in[place() + k];
#pragma unroll
    for (int i = 0; i < LIVE; i++) sums[i] = fmaf(sums[i], x, i + 1);
  }
  float total = 0;
#pragma unroll
  for (int i = 0; i < LIVE; i++) total = fmaf(total, 0.5f, sums[i]);
  out[place()] = total;
}

KERNEL(full_block) { juggle<52>(in, out, n); }      // all the registers that 1,024 threads can have
KERNEL(all_registers) { juggle<250>(in, out, n); }  // all that one thread can

// The blocks in the middle do far more than the first and the last.
KERNEL(uneven) {
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < min(blockIdx.x, gridDim.x - 1 - blockIdx.x) * 10; k++) sum += in[k];
  out[place()] += sum + 1;
}

KERNEL(prints) {
  if (place() == 0) printf("%d\n", n);
  out[place()] = 1;
}

__device__ __noinline__ int ticket(float *counter) { return atomicAdd((int *)counter, 1); }

// Around an atomic in a function, the sides of a branch take turns as they please.
KERNEL(tickets) {
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < 50 + thread() % 3; k++) {
    if ((thread() + k) % 3 == 0) sum += in[ticket(out) & 1023];
    else sum *= in[2048 + place() + k];
    sum += in[k];
  }
  out[1 + place()] = sum;
}
