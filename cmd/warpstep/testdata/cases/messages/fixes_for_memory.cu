// One kernel for each fix that a finding about memory may suggest.
#include <cstdio>

constexpr int N = 100;
#define I (blockIdx.x * blockDim.x + threadIdx.x)
#define T threadIdx.x

__global__ void spareThreads(const float *in, float *out) { out[I] = in[I]; }

__global__ void smallTile(const float *in, float *out) {
  __shared__ float tile[32];
  tile[T] = in[T];
  __syncthreads();
  out[T] = tile[T ^ 1];
}

__global__ void dynamicTile(const float *in, float *out) {
  extern __shared__ float stage[];
  stage[T] = in[T];
  __syncthreads();
  out[T] = stage[T ^ 1];
}

__global__ void dynamicRow(const float *in, float *out) {
  extern __shared__ float line[];
  line[T] = in[T];
  __syncthreads();
  out[T] = line[T ^ 1];
}

__constant__ float table[64];
__device__ __noinline__ void put(float *to, float value) { *to = value; }
__global__ void writeTable(const float *in, float *out) {
  put(&table[T], in[T]);
  put(&out[T], in[T]);
  __syncthreads();
  out[T] = table[T ^ 1];
}

__device__ __noinline__ void move4(float *to, const float *from) {
  *(float4 *)to = *(const float4 *)from;
}
__global__ void unalignedArray(const float *in, float *out) {
  __shared__ float first[1], quads[64];
  if (T == 0) put(first, 0);
  move4(quads + 4 * T, in + 4 * T);
  __syncthreads();
  out[T] = quads[4 * (T ^ 1)] + first[0];
}

__global__ void lastBlock(const float *in, float *out) {
  __shared__ float part[64];
  if (I < N) part[T] = in[I];
  for (int step = 32; step > 0; step /= 2) {
    __syncthreads();
    if (T < step) part[T] += part[T + step];
  }
  if (T == 0) out[blockIdx.x] = part[0];
}

__global__ void earlyReturn(const float *in, float *out, int n) {
  __shared__ float terms[64];
  if (T >= n) return;
  terms[T] = in[T];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 64; i++) sum += terms[i];
  if (T < n) out[T] = sum;
}

__global__ void laneReturns(const float *in, float *out, int lanes) {
  if (T >= lanes) return;
  float v = in[T];
  for (int step = 16; step > 0; step /= 2) v += __shfl_down_sync(~0u, v, step);
  if (T == 0) out[0] = v;
}

__global__ void sharedCounts(float *out) {
  __shared__ int bins[4];
  atomicAdd(&bins[T % 4], 1);
  __syncthreads();
  out[T] = bins[T % 4];
}

__global__ void localCounts(const float *in, float *out, int n) {
  int counts[4];
  for (int i = 0; i < n; i++) counts[(int)in[i] % 4]++;
  out[T] = counts[T % 4];
}

__global__ void unsetSum(const float *in, float *out, int n) {
  float total;
  for (int i = 0; i < n; i++) total += in[i];
  out[T] = total;
}

__global__ void addTo(const float *in, float *sums) { sums[T] += in[T]; }

__global__ void neverCopied(const float *input, float *out) {
  out[T] = 2 * input[T];
}

int wrong;
void expect(const float *result, int at, float want) {
  float got;
  cudaMemcpy(&got, result + at, sizeof got, cudaMemcpyDeviceToHost);
  if (got != want) wrong++, printf("%g should be %g\n", got, want);
}

int main() {
  float h[N], *in, *out, *sums, *input;
  for (int i = 0; i < N; i++) h[i] = i;
  cudaMalloc(&in, sizeof h);
  cudaMalloc(&out, sizeof h);
  cudaMalloc(&sums, sizeof h);
  cudaMalloc(&input, sizeof h);
  cudaMemcpy(in, h, sizeof h, cudaMemcpyHostToDevice);
  spareThreads<<<2, 64>>>(in, out), expect(out, 99, 99);
  smallTile<<<1, 64>>>(in, out), expect(out, 62, 63);
  dynamicTile<<<1, 64>>>(in, out), expect(out, 60, 61);
  dynamicRow<<<1, 64, 64>>>(in, out), expect(out, 58, 59);
  writeTable<<<1, 64>>>(in, out), expect(out, 56, 57);
  lastBlock<<<2, 64>>>(in, out), expect(out, 1, 2934);
  earlyReturn<<<1, 64>>>(in, out, 10), expect(out, 9, 45);
  laneReturns<<<1, 32>>>(in, out, 20), expect(out, 0, 190);
  sharedCounts<<<1, 64>>>(out), expect(out, 3, 16);
  localCounts<<<1, 4>>>(in, out, N), expect(out, 2, 25);
  unsetSum<<<1, 1>>>(in, out, N), expect(out, 0, 4950);
  addTo<<<1, 64>>>(in, sums), expect(sums, 7, 7);
  neverCopied<<<1, 64>>>(input, out), expect(out, 7, 14);
  unalignedArray<<<1, 16>>>(in, out), expect(out, 0, 4);
  return wrong;
}

//: run FILE
//: exit 1
//: says Fix: Let only the threads inside the problem
//: fix { out[I] = => { if (I < N) out[I] =
//: says Fix: Make the block and the array agree
//: fix tile[32] => tile[64]
//: says Fix: Give the launch its dynamic shared memory
//: fix dynamicTile<<<1, 64 => dynamicTile<<<1, 64, 64 * sizeof(float)
//: says Fix: Multiply the size by sizeof
//: fix dynamicRow<<<1, 64, 64 => dynamicRow<<<1, 64, 64 * sizeof(float)
//: says Fix: Write to a __device__ array
//: fix __constant__ => __device__
//: says Fix: Declare the array with __align__\(16\)
//: fix first[1], quads => first[1]; __shared__ __align__(16) float quads
//: says Fix: Have the threads with nothing to load
//: fix if (I < N) part[T] = in[I] => part[T] = I < N ? in[I] : 0
//: says Fix: Keep every thread until the last barrier
//: fix if (T >= n) return; =>
//: fix terms[T] = in[T] => terms[T] = T < n ? in[T] : 0
//: says Fix: Keep all 32 lanes
//: fix if (T >= lanes) return; =>
//: fix v = in[T] => v = T < lanes ? in[T] : 0
//: says Fix: Give every element its starting value
//: fix atomicAdd(&bins => if (T < 4) bins[T] = 0; __syncthreads(); atomicAdd(&bins
//: says Fix: Give the array its starting values where it is declared
//: fix int counts[4] => int counts[4] = {}
//: says Fix: Give it its starting value where it is declared
//: fix float total => float total = 0
//: says Fix: Give the array its starting values before the launch
//: fix addTo<<< => cudaMemset(sums, 0, sizeof h); addTo<<<
//: says Fix: Give it its data before this launch
//: fix neverCopied<<< => cudaMemcpy(input, h, sizeof h, cudaMemcpyHostToDevice); neverCopied<<<
