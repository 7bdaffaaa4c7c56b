#include <mma.h>
#include "test.cuh"
using namespace nvcuda;

KERNEL(one_past_the_end) {
  out[T] = in[4033 + T];  // want out-of-bounds: Thread 63 of block 0 reads element 4096 of in .*past the end
}

KERNEL(before_the_start) {
  out[T] = in[T - 1];  // want out-of-bounds: element -1 of in, before the start of in. The index is negative.$
}

KERNEL(store_far_past_the_end) {
  out[T * n * 100000] = 1;  // want out-of-bounds: writes element 10000000 of out .*elements.$
}

KERNEL(from_one_shared_array_into_the_next) {
  __shared__ float a[32], b[64];
  b[T] = 0;
  __syncthreads();
  a[T] = in[T];  // want out-of-bounds: element 32 of a .*which has 32 elements.*from one constant
  __syncthreads();
  out[T] = a[T % 32] + b[T];
}

KERNEL(no_dynamic_shared_bytes) {
  extern __shared__ float s[];
  s[T] = in[T];  // want out-of-bounds: the third number
}

KERNEL(vector_over_the_end) {
  __shared__ __align__(16) float s[62];
  if (T < 16) ((float4 *)s)[T] = ((float4 *)in)[T];  // want out-of-bounds: its 16 bytes run past
  __syncthreads();
  out[T] = s[T % 32];
}

KERNEL(null_pointer) {
  out[T] = (n ? (float *)(size_t)out[64] : in)[T];  // want out-of-bounds: null pointer
}

KERNEL(past_a_local_array) {
  float few[8];
  for (int i = 0; i < 8; i++) few[i] = in[i];
  out[T] = few[T];  // want out-of-bounds: element 8 of a local array .*room for 8.$
}

__constant__ float weights[8] = {1, 2};

KERNEL(past_a_constant_array) {
  out[T] = weights[T];  // want out-of-bounds: element 8 of weights
}

KERNEL(padded_rows_break_vectors) {
  __shared__ __align__(16) float s[64][5];
  *(float4 *)s[T] = ((float4 *)in)[T];  // want misaligned: s \+ 20 bytes.*16-byte alignment.*padding included.*single elements.$
  __syncthreads();
  out[T] = s[63 - T][1];
}

KERNEL(fragment_with_an_odd_stride) {  // blocks 1, threads 32
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
  wmma::fill_fragment(c, 1);
  wmma::store_matrix_sync(out, c, n + 1, wmma::mem_row_major);  // want misaligned: out \+ 404 bytes
}

KERNEL(fragment_over_the_end) {  // blocks 1, threads 32
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
  wmma::load_matrix_sync(c, in + 4096 - 128, 16, wmma::mem_row_major);  // want out-of-bounds: element 4096 of in
  wmma::store_matrix_sync(out, c, 16, wmma::mem_row_major);
}

KERNEL(half_of_the_tile_is_loaded) {
  __shared__ float s[64];
  if (T < 32) s[T] = in[T];
  __syncthreads();
  out[T] = s[63 - T];  // want uninitialized: element 63 of s.*stored to global memory.*bounds check and index.*leave out.$
}

KERNEL(garbage_times_zero) {
  __shared__ float a[64], b[64];
  a[T] = T < 40 ? in[T] : 0;
  if (T < 40) b[T] = in[T];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 64; k++) sum += a[k] * b[k];  // want uninitialized: of b .*line \d+.$
  out[T] = sum;
}

KERNEL(garbage_in_a_maximum) {
  __shared__ float s[64];
  if (T < 40) s[T] = fabsf(in[T]);
  __syncthreads();
  float most = 0;
  for (int k = 0; k < 64; k++) most = fmaxf(most, s[k]);  // want uninitialized: of s
  out[T] = most;
}

KERNEL(garbage_through_a_shuffle) {
  __shared__ float s[64];
  if (T != 5) s[T] = in[T];
  __syncthreads();
  float v = s[T];  // want uninitialized: Thread 5 of block 0 reads element 5 of s
  for (int step = 16; step > 0; step /= 2) v += __shfl_down_sync(FULL, v, step);
  if (T == 0) out[0] = v;
}

KERNEL(garbage_through_shared_memory) {
  __shared__ float s[64];
  s[T] = fresh[T];  // want uninitialized: of fresh.*cudaMalloc does not clear.*No part of fresh
  __syncthreads();
  out[T] = s[63 - T];
}

KERNEL(garbage_as_an_index) {
  __shared__ int s[64];
  if (T) s[T] = T;
  __syncthreads();
  out[T] = in[s[63 - T] & 63];  // want uninitialized: decides an address
}

KERNEL(garbage_in_a_condition) {
  if (fresh[T] > 0) out[T] = 1;  // want uninitialized: decides a branch
}

KERNEL(garbage_printed) {
  if (T == 0) printf("%f\n", fresh[0]);  // want uninitialized: is printed
}

KERNEL(adding_to_fresh_memory) {
  atomicAdd(fresh, in[T]);  // want uninitialized: goes into an atomic.*starting values
}

KERNEL(garbage_through_tensor_cores) {  // blocks 1, threads 32
  __shared__ __align__(32) half s[16][16];
  for (int i = T; i < 250; i += 32) s[i / 16][i % 16] = in[i];
  __syncwarp();
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
  wmma::load_matrix_sync(a, &s[0][0], 16);  // want uninitialized: of s
  wmma::fill_fragment(b, 1);
  wmma::fill_fragment(c, 0);
  wmma::mma_sync(c, a, b, c);
  wmma::store_matrix_sync(out, c, 16, wmma::mem_row_major);
}

KERNEL(shared_memory_of_the_last_block) {  // blocks 8, threads 64
  __shared__ float s[64];
  if (blockIdx.x < 7) s[T] = in[T];
  __syncthreads();
  out[GLOBAL_T] = s[63 - T];  // want uninitialized: of block 7
}

KERNEL(sum_starts_from_nothing) {
  float sum;
  for (int k = 0; k < n; k++) sum += in[k];  // want uninitialized: never given a value.*where it is declared
  out[T] = sum;
}

KERNEL(local_array_half_set) {
  float few[64];
  for (int i = 0; i < n / 4; i++) few[i] = in[i];
  out[T] = few[T];  // want uninitialized: element 25 of a local array .*line \d+.$
}

KERNEL(shuffle_from_lanes_that_returned) {  // blocks 1, threads 32
  if (T >= n / 5) return;
  float v = in[T];
  for (int step = 16; step > 0; step /= 2) v += __shfl_down_sync(FULL, v, step);  // want uninitialized: a lane that has returned
  if (T == 0) out[0] = v;
}

KERNEL(from_one_local_array_into_the_next) {
  int a[8] = {}, b[8] = {};
  for (int i = 0; i < n / 11; i++) {
    b[i % 8]++;
    a[i]++;  // want out-of-bounds: element 8 of a local array
  }
  out[T] = a[T % 8] + b[T % 8];
}

KERNEL(from_one_local_array_into_the_one_before) {
  int a[8] = {}, b[8] = {};
  a[T % 8] = b[n % 8] = 1;
  out[T] = a[n % 8] + b[T % 8 - 1];  // want out-of-bounds: element -1 of a local array
}

__device__ __noinline__ void fill(float *values, int count) {
  for (int i = 0; i < count; i++) values[i] = i;  // want out-of-bounds in local_array_in_a_call: element 8 of a local array
}

KERNEL(local_array_in_a_call) {
  float a[8], b[16];
  fill(b, 16);
  fill(a, n / 11);
  out[T] = a[T % 8] + b[T % 16];
}

KERNEL(load_hoisted_to_a_barrier) {
  __shared__ float s[64];
  s[T] = in[T];
  float sum = 0;
  __syncthreads();
  for (int k = 0; k < 32; k++)
    sum += s[n] * s[T];  // want out-of-bounds: element 100 of s
  out[T] = sum;
}

KERNEL(load_hoisted_to_its_loop) {
  float sum = 0;
  for (int k = 0; k < n; k++)
    sum += in[k] * in[50 * n];  // want out-of-bounds: element 5000 of in
  out[T] = sum;
}

KERNEL(unsigned_index_below_zero) {
  out[T] = in[threadIdx.x - 1];  // want out-of-bounds: The index is -1, wrapped around because it is unsigned.*are.$
}

KERNEL(wrong_stride_gets_no_guard) {
  out[T] = in[T * n];  // want out-of-bounds: which has 4,096 elements.$
}

KERNEL(loop_steps_down_by_two) {
  for (int k = 0; k <= n; k -= 2)
    out[T] += in[k];  // want out-of-bounds: element -2 of in.*(wrong way|always true).*towards its bound
}

KERNEL(loop_steps_up_to_zero) {
  for (int k = n; k >= 0; k++)
    out[T] += in[k];  // want out-of-bounds: element 4096 of in.*(wrong way|always true).*towards its bound
}

KERNEL(unsigned_counter_passes_zero) {
  for (unsigned k = n; k >= 0; k--)
    out[T] += in[k];  // want out-of-bounds: The index is -1.*always true.*never below 0
}

KERNEL(loop_runs_too_far_the_right_way) {
  for (int k = n; k > -n; k--)
    out[T] += in[k];  // want out-of-bounds: The index is negative.$
}

KERNEL(variable_set_on_one_path) {
  float v;
  for (int k = 0; k < n; k++)
    if (in[k] > 1 + T) v = fresh[k];
  out[T] = v * 2;  // want uninitialized: did not run line \d+, which sets it.*line \d+.$
}

KERNEL(half_a_vector_goes_through_global_memory) {
  __shared__ float4 s[64];
  s[T].x = s[T].y = in[T];
  __syncthreads();
  ((float4 *)out)[T] = s[63 - T];  // want uninitialized: of s.*stored to global memory
  __syncthreads();
  fresh[T] = out[4 * (63 - T) + 2] * 2;
}
