// Right programs in many styles, for the mutation test. The first argument chooses
// one, and the second is the line of a wait to leave out. Each checks its own result.
// A wait marked "harmless" can go, and any other cannot.
#include <cublas_v2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <numeric>
#include <thread>
#include <vector>

int removedLine;
#define MUTABLE(...) \
  if (__LINE__ != removedLine) __VA_ARGS__

const int N = 64, BYTES = N * sizeof(int);
const auto UP = cudaMemcpyHostToDevice, DOWN = cudaMemcpyDeviceToHost;

__global__ void count(int *out, int from) { out[threadIdx.x] = from + threadIdx.x; }
__global__ void twice(int *out, const int *in) { out[threadIdx.x] = 2 * in[threadIdx.x]; }
__global__ void add(int *out, const int *a, const int *b) { out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x]; }
__global__ void total(int *sum, const int *in) { atomicAdd(sum, in[threadIdx.x]); }
__global__ void everyOther(int *out, int first) { out[first + 2 * threadIdx.x] = first; }
__global__ void halve(int *n) { *n /= 2; }
__global__ void smooth(int *out, const int *in, int first) {
  int i = first + threadIdx.x;
  out[i] = in[max(i - 1, 0)] + in[min(i + 1, N - 1)];
}
__global__ void announce(int *result, volatile int *flag) { *result = 42, __threadfence_system(), *flag = 1; }
__constant__ int factor;
__global__ void scale(int *values) { values[threadIdx.x] *= factor; }
__managed__ int tally;
__global__ void vote() { atomicAdd(&tally, 1); }

int *allocate(cudaError_t (*allocator)(void **, size_t), int arrays = 1) {
  void *p;
  return allocator(&p, arrays * BYTES), static_cast<int *>(p);
}
int *onDevice(int arrays = 1) { return allocate(cudaMalloc, arrays); }
int *pinned(int arrays = 1) { return allocate(cudaMallocHost, arrays); }
int *managed() {
  int *p;
  return cudaMallocManaged(&p, BYTES), p;
}
cudaStream_t stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t s;
  return cudaStreamCreateWithFlags(&s, flags), s;
}
cudaEvent_t event() {
  cudaEvent_t e;
  return cudaEventCreate(&e), e;
}
int fetch(const int *at) {
  int value;
  return cudaMemcpy(&value, at, sizeof value, DOWN), value;
}

// The host fills one staging buffer while the other is on its way.
bool doubleBuffered() {  // program
  const int CHUNKS = 6;
  int *in = pinned(2), *out = pinned(CHUNKS), *work = onDevice(2);
  cudaStream_t s[] = {stream(), stream()};
  cudaEvent_t sent[] = {event(), event()};
  std::vector<int> data(CHUNKS * N, 3);
  for (int c = 0, b = 0; c < CHUNKS; c++, b ^= 1) {
    MUTABLE(cudaEventSynchronize(sent[b]));
    memcpy(in + b * N, &data[c * N], BYTES);
    cudaMemcpyAsync(work + b * N, in + b * N, BYTES, UP, s[b]);
    cudaEventRecord(sent[b], s[b]);
    twice<<<1, N, 0, s[b]>>>(work + b * N, work + b * N);
    cudaMemcpyAsync(out + c * N, work + b * N, BYTES, DOWN, s[b]);
  }
  MUTABLE(cudaStreamSynchronize(s[0]));
  MUTABLE(cudaStreamSynchronize(s[1]));
  return std::count(out, out + CHUNKS * N, 6) == CHUNKS * N;
}

// One stream for each stage, with two buffers between them.
bool pipeline() {  // program
  const int CHUNKS = 5;
  int *host = pinned(CHUNKS), *in = onDevice(2), *out = onDevice(2);
  cudaStream_t up = stream(), compute = stream(), down = stream();
  cudaEvent_t arrived = event(), computed[] = {event(), event()}, left[] = {event(), event()};
  std::iota(host, host + CHUNKS * N, 0);
  for (int c = 0, b = 0; c < CHUNKS; c++, b ^= 1) {
    MUTABLE(cudaStreamWaitEvent(up, computed[b]));
    cudaMemcpyAsync(in + b * N, host + c * N, BYTES, UP, up);
    MUTABLE(cudaEventRecord(arrived, up));
    MUTABLE(cudaStreamWaitEvent(compute, arrived));
    MUTABLE(cudaStreamWaitEvent(compute, left[b]));
    twice<<<1, N, 0, compute>>>(out + b * N, in + b * N);
    cudaEventRecord(computed[b], compute);
    MUTABLE(cudaStreamWaitEvent(down, computed[b]));
    cudaMemcpyAsync(host + c * N, out + b * N, BYTES, DOWN, down);
    cudaEventRecord(left[b], down);
  }
  MUTABLE(cudaStreamSynchronize(compute));  // harmless: the last stream follows it
  MUTABLE(cudaStreamSynchronize(down));
  return host[CHUNKS * N - 1] == 2 * (CHUNKS * N - 1);
}

bool forkAndJoin() {  // program
  int *a = onDevice(), *b = onDevice(), *c = onDevice();
  cudaStream_t trunk = stream(), branch = stream();
  cudaEvent_t forked = event(), joined = event();
  count<<<1, N, 0, trunk>>>(a, 0);
  cudaEventRecord(forked, trunk);
  MUTABLE(cudaStreamWaitEvent(branch, forked));
  twice<<<1, N, 0, trunk>>>(b, a);
  twice<<<1, N, 0, branch>>>(c, a);
  cudaEventRecord(joined, branch);
  MUTABLE(cudaStreamWaitEvent(trunk, joined));
  add<<<1, N, 0, trunk>>>(b, b, c);
  MUTABLE(cudaDeviceSynchronize());  // harmless: a copy in the default stream waits for both
  return fetch(b + 5) == 20;
}

// Two kernels share an array but no byte, until each needs the other's edge.
bool halves() {  // program
  int *a = onDevice(), *b = onDevice();
  cudaStream_t s[] = {stream(), stream()};
  for (int half : {0, 1}) count<<<1, N / 2, 0, s[half]>>>(a + half * N / 2, half * N / 2);
  MUTABLE(cudaDeviceSynchronize());
  for (int half : {0, 1}) smooth<<<1, N / 2, 0, s[half]>>>(b, a, half * N / 2);
  return fetch(b + N / 2) == N;
}

bool interleaved() {  // program
  int *a = onDevice();
  cudaStream_t even = stream(), odd = stream();
  everyOther<<<1, N / 2, 0, even>>>(a, 0);
  MUTABLE(cudaStreamSynchronize(even));  // harmless: the two write different elements
  everyOther<<<1, N / 2, 0, odd>>>(a, 1);
  MUTABLE(cudaStreamSynchronize(odd));
  twice<<<1, N, 0, even>>>(a, a);
  return fetch(a + 3) == 2;
}

bool atomics() {  // program
  int *a = onDevice(), *sum = onDevice(), *result = pinned();
  cudaStream_t first = stream(), second = stream();
  count<<<1, N>>>(a, 0);
  cudaMemsetAsync(sum, 0, sizeof(int), first);
  MUTABLE(cudaStreamSynchronize(first));
  total<<<1, N, 0, second>>>(sum, a);
  total<<<1, N, 0, first>>>(sum, a);
  MUTABLE(cudaStreamSynchronize(first));  // harmless: the copy is in this stream
  MUTABLE(cudaStreamSynchronize(second));
  cudaMemcpyAsync(result, sum, sizeof(int), DOWN, first);
  MUTABLE(cudaStreamSynchronize(first));
  return *result == N * (N - 1);
}

bool defaultStream() {  // program
  int *a = onDevice();
  cudaStream_t blocking = stream(), apart = stream(cudaStreamNonBlocking);
  count<<<1, N>>>(a, 0);
  MUTABLE(cudaDeviceSynchronize());  // harmless: a blocking stream follows the default one
  twice<<<1, N, 0, blocking>>>(a, a);
  MUTABLE(cudaStreamSynchronize(blocking));  // harmless: and the default one follows it
  twice<<<1, N>>>(a, a);
  MUTABLE(cudaStreamSynchronize(0));
  twice<<<1, N, 0, apart>>>(a, a);
  MUTABLE(cudaStreamSynchronize(apart));
  return fetch(a + 1) == 8;
}

bool copyOnDevice() {  // program
  int *a = onDevice(), *b = onDevice();
  count<<<1, N>>>(a, 0);
  cudaMemcpy(b, a, BYTES, cudaMemcpyDeviceToDevice);  // this returns at once
  MUTABLE(cudaDeviceSynchronize());
  twice<<<1, N, 0, stream(cudaStreamNonBlocking)>>>(b, b);
  MUTABLE(cudaDeviceSynchronize());
  return fetch(b + 1) == 2;
}

bool untilConverged() {  // program
  int *n = managed(), steps = 0;
  for (*n = 40; *n > 1 && steps < 9; steps++) {
    halve<<<1, 1>>>(n);
    MUTABLE(cudaDeviceSynchronize());
  }
  return steps == 5;
}

// The host works on the same page as a kernel, and reads what that only reads.
bool sharedPage() {  // program
  int *v = managed();
  std::iota(v, v + N, 0);
  twice<<<1, N / 4>>>(v, v + N / 4);
  MUTABLE(cudaDeviceSynchronize());  // harmless: the next line touches nothing that the kernel writes
  v[N / 2] = v[N / 4] + 1;
  twice<<<1, N / 4>>>(v, v + N / 4);
  MUTABLE(cudaDeviceSynchronize());
  v[N / 4] = 0;
  return v[N / 2] == N / 4 + 1;
}

bool managedVariable() {  // program
  tally = 5;
  vote<<<2, N>>>();
  MUTABLE(cudaStreamSynchronize(0));
  return tally == 5 + 2 * N;
}

bool managedText() {  // program
  int *letters = managed();
  count<<<1, 1>>>(letters, 'a');
  MUTABLE(cudaDeviceSynchronize());
  return printf("%d %g [%s]\n", 1, 2.0, reinterpret_cast<char *>(letters)) == 8;
}

bool zeroCopy() {  // program
  int *host = pinned(), *mapped;
  cudaHostGetDevicePointer(&mapped, host, 0);
  cudaEvent_t done = event();
  std::fill(host, host + N, 4);
  twice<<<1, N>>>(mapped, mapped);
  cudaEventRecord(done);
  MUTABLE(cudaEventSynchronize(done));
  return std::vector<int>(host, host + N).back() == 8;
}

// The system reads and writes one half of a registered array while the other half is copied.
bool files() {  // program
  int *a = onDevice();
  std::vector<int> host(2 * N, 7);
  cudaHostRegister(host.data(), 2 * BYTES, 0);
  cudaStream_t s = stream();
  FILE *file = tmpfile();
  setvbuf(file, nullptr, _IONBF, 0);
  cudaMemcpyAsync(a, &host[0], BYTES, UP, s);
  MUTABLE(cudaStreamSynchronize(s));  // harmless: the file gets the other half
  size_t moved = fwrite(&host[N], sizeof(int), N, file);
  rewind(file);
  moved += fread(&host[N], sizeof(int), N, file);
  cudaMemcpyAsync(a, &host[N], BYTES, UP, s);
  MUTABLE(cudaStreamSynchronize(s));
  rewind(file);
  moved += fread(&host[N], sizeof(int), N, file);
  twice<<<1, N, 0, s>>>(a, a);
  cudaMemcpyAsync(&host[0], a, BYTES, DOWN, s);
  MUTABLE(cudaStreamSynchronize(s));
  moved += fwrite(&host[0], sizeof(int), N, file);
  cudaDeviceSynchronize(), cudaHostUnregister(host.data());
  return moved == 4 * N;
}

bool callbacks() {  // program
  int *host = pinned(2), *a = onDevice();
  cudaStream_t producer = stream(), consumer = stream();
  cudaEvent_t copied = event();
  cudaLaunchHostFunc(producer, [](void *p) { std::fill_n(static_cast<int *>(p), N, 1); }, host);
  cudaMemcpyAsync(a, host, BYTES, UP, producer);
  twice<<<1, N, 0, producer>>>(a, a);
  cudaMemcpyAsync(host, a, BYTES, DOWN, producer);
  cudaEventRecord(copied, producer);
  MUTABLE(cudaStreamWaitEvent(consumer, copied));
  cudaStreamAddCallback(consumer, [](cudaStream_t, cudaError_t, void *p) {
    int *host = static_cast<int *>(p);
    host[N] = std::accumulate(host, host + N, 0);
  }, host, 0);
  MUTABLE(cudaStreamSynchronize(consumer));
  return host[N] == 2 * N;
}

// The host waits for a callback, and for nothing of CUDA's.
bool wokenByCallback() {  // program
  static std::mutex mutex;
  static std::condition_variable woken;
  static bool done;
  int *v = managed();
  count<<<1, N>>>(v, 1);
  cudaLaunchHostFunc(0, [](void *) { std::lock_guard<std::mutex> lock(mutex); done = true, woken.notify_one(); }, nullptr);
  std::unique_lock<std::mutex> lock(mutex);
  woken.wait(lock, [] { return done; });
  MUTABLE(cudaDeviceSynchronize());  // harmless: the callback ran after the kernel
  return v[1] == 2;
}

bool polling() {  // program
  int *host = pinned(2), *a = onDevice();
  cudaStream_t s = stream();
  cudaEvent_t first = event();
  count<<<1, N, 0, s>>>(a, 0);
  cudaMemcpyAsync(host, a, BYTES, DOWN, s);
  cudaEventRecord(first, s);
  cudaMemcpyAsync(host + N, a, BYTES, DOWN, s);
  cudaEventQuery(first), cudaStreamQuery(s);  // the answers are ignored
  MUTABLE(while (cudaEventQuery(first) == cudaErrorNotReady) {});
  int sum = host[2];
  MUTABLE(while (cudaStreamQuery(s) != cudaSuccess) {});
  return sum + host[N + 3] == 5 && cudaGetLastError() == cudaSuccess;
}

bool pollingAFlag() {  // program
  int *host = pinned();
  volatile int *flag = host + 1;
  *flag = 0;
  announce<<<1, 1>>>(host, flag);
  MUTABLE(while (*flag == 0) {});
  return host[0] == 42;
}

bool timing() {  // program
  int *a = onDevice();
  cudaEvent_t start = event(), stop = event();
  float milliseconds;
  bool timed = true;
  for (int round = 0; round < 2; round++) {
    cudaEventRecord(start);
    MUTABLE(cudaEventSynchronize(start));  // harmless: the second event follows the first
    count<<<1, N>>>(a, 0);
    cudaEventRecord(stop);
    MUTABLE(cudaEventSynchronize(stop));
    timed &= cudaEventElapsedTime(&milliseconds, start, stop) == cudaSuccess;
  }
  cudaEventRecord(stop);
  MUTABLE(cudaEventSynchronize(stop));  // harmless: the copy waits
  return fetch(a) == 0 && cudaEventElapsedTime(&milliseconds, start, stop) == cudaSuccess && timed;
}

bool constants() {  // program
  int *a = onDevice(2), *factors = pinned();
  cudaStream_t s[] = {stream(), stream()};
  count<<<1, 2 * N>>>(a, 0);
  factors[0] = 3, factors[1] = 5;
  for (int i : {0, 1}) {
    cudaMemcpyToSymbolAsync(factor, factors + i, sizeof(int), 0, UP, s[i]);
    scale<<<1, N, 0, s[i]>>>(a + i * N);
    MUTABLE(cudaStreamSynchronize(s[i]));
  }
  return fetch(a + 1) == 3 && fetch(a + N) == 5 * N;
}

bool library() {  // program
  float *a = reinterpret_cast<float *>(managed()), *c = reinterpret_cast<float *>(managed()), one = 1, zero = 0;
  cudaStream_t setup = stream(), s = stream();
  cublasHandle_t blas;
  cublasCreate(&blas), cublasSetStream(blas, s);
  cudaMemsetAsync(a, 0, BYTES, setup);
  MUTABLE(cudaStreamSynchronize(setup));
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, &one, a, 8, a, 8, &zero, c, 8);
  MUTABLE(cudaStreamSynchronize(s));
  return c[9] == 0;
}

bool streamOrderedMemory() {  // program
  int *a, *b = onDevice();
  cudaStream_t owner = stream(), user = stream();
  cudaEvent_t used = event();
  cudaMallocAsync(&a, BYTES, owner);
  count<<<1, N, 0, owner>>>(a, 0);
  MUTABLE(cudaStreamSynchronize(owner));
  twice<<<1, N, 0, user>>>(b, a);
  cudaEventRecord(used, user);
  MUTABLE(cudaStreamWaitEvent(owner, used));
  cudaFreeAsync(a, owner);
  return fetch(b + 1) == 2;
}

bool hostThreads() {  // program
  int *host = pinned(3), *a = onDevice(3);
  std::atomic<int> sum(0);
  std::vector<std::thread> threads;
  for (int i = 0; i < 3; i++)
    threads.emplace_back([&, i] {
      cudaStream_t s = stream(cudaStreamNonBlocking);
      count<<<1, N, 0, s>>>(a + i * N, i);
      cudaMemcpyAsync(host + i * N, a + i * N, BYTES, DOWN, s);
      MUTABLE(cudaStreamSynchronize(s));
      sum += host[i * N];
    });
  for (std::thread &t : threads) t.join();
  return sum == 3;
}

int main(int, char **argv) {
  removedLine = atoi(argv[2]);
#define RUN(name) \
  if (strcmp(argv[1], #name) == 0) return !name();
  RUN(doubleBuffered) RUN(pipeline) RUN(forkAndJoin) RUN(halves) RUN(interleaved) RUN(atomics) RUN(defaultStream) RUN(copyOnDevice)
  RUN(untilConverged) RUN(sharedPage) RUN(managedVariable) RUN(managedText) RUN(zeroCopy) RUN(files) RUN(callbacks) RUN(wokenByCallback)
  RUN(polling) RUN(pollingAFlag) RUN(timing) RUN(constants) RUN(library) RUN(streamOrderedMemory) RUN(hostThreads)
  return 2;
}
