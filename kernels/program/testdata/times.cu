// Its first argument chooses what it launches and times.
#include <cublas_v2.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

using namespace std::chrono;

const int N = 1024, TILE = 32, ROWS = 8;

__global__ void naive(float *out, const float *in) {
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS) out[x * N + y + j] = in[(y + j) * N + x];
}

__global__ void tiled(float *out, const float *in) {
  __shared__ float tile[TILE][TILE + 1];
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * N + x];
  __syncthreads();
  x = blockIdx.y * TILE + threadIdx.x, y = blockIdx.x * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS) out[(y + j) * N + x] = tile[threadIdx.x][threadIdx.y + j];
}

// Its accesses do not depend on how long it runs: for steps iterations, or else for as many as it has left in *next.
__global__ void iterate(float *out, int *next, int steps, int unused) {
  int count = steps ? steps : *next;
  float x = count;
  for (int i = 0; i < count; i++) x = x * x + 0.25f;
  *out = x, *next = count + 100;
}

float *in, *out;
int *next;

void transpose(void (*kernel)(float *, const float *), cudaStream_t stream = 0) {
  kernel<<<dim3(N / TILE, N / TILE), dim3(TILE, ROWS), 0, stream>>>(out, in);
}

const size_t bytes = N * N * sizeof(float);

// Each gives milliseconds, from an origin that keeps the nanoseconds in a double.
template <class Clock>
double standard() {
  static auto origin = Clock::now();
  return duration<double, std::milli>(Clock::now() - origin).count();
}
template <clockid_t which>
double posix() {
  timespec now;
  clock_gettime(which, &now);
  return now.tv_sec % 1000000 * 1e3 + now.tv_nsec * 1e-6;
}
double timeOfDay() {
  timeval now;
  gettimeofday(&now, nullptr);
  return now.tv_sec % 1000000 * 1e3 + now.tv_usec * 1e-3;
}
const struct {
  const char *name;
  double (*read)();
} clocks[] = {
    {"steady", standard<steady_clock>}, {"system", standard<system_clock>}, {"monotonic", posix<CLOCK_MONOTONIC>}, {"raw", posix<CLOCK_MONOTONIC_RAW>},
    {"day", timeOfDay}, {"clock", [] { return clock() * 1e3 / CLOCKS_PER_SEC; }}, {"omp", [] { return omp_get_wtime() * 1e3; }},
};

// Each of these prints a name and milliseconds: the least of a few tries, since the system may interrupt the host.
template <class Try>
void least(const char *name, const char *timer, Try once) {
  double best = 1e30;
  for (int i = 0; i < 4; i++) best = std::min(best, once()), cudaDeviceSynchronize();
  printf("%s-%s %.6f\n", name, timer, best);
}
template <class Work>
void byEvents(const char *name, Work work) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start), cudaEventCreate(&stop);
  least(name, "events", [&] {
    float milliseconds;
    cudaEventRecord(start), work(), cudaEventRecord(stop);
    cudaEventSynchronize(stop), cudaEventElapsedTime(&milliseconds, start, stop);
    return double(milliseconds);
  });
}
template <class Work>
void byClock(const char *name, int which, Work work) {
  least(name, clocks[which].name, [&] {
    double start = clocks[which].read();
    return work(), clocks[which].read() - start;
  });
}

void timeTransposes() {
  const int REPEATS = 3;
  for (auto kernel : {naive, tiled}) {
    const char *name = kernel == naive ? "naive" : "tiled";
    auto work = [=] { for (int i = 0; i < REPEATS; i++) transpose(kernel); };
    byEvents(name, work);
    byClock(name, 0, [=] { work(), cudaDeviceSynchronize(); });
  }
}

void timeByEachClock() {
  auto work = [] { iterate<<<1, 1>>>(out, next, 100000, 0); };
  for (int which = 0; which < int(std::size(clocks)); which++) {
    byClock("waited", which, [=] { work(), cudaDeviceSynchronize(); });
    byClock("unwaited", which, work);
  }
}

void timeCopies() {
  float *pageable = (float *)calloc(1, bytes), *pinned, one = 1;
  cudaMallocHost(&pinned, 2 * bytes);
  byEvents("pageable", [=] { cudaMemcpy(in, pageable, bytes, cudaMemcpyHostToDevice); });
  byEvents("up", [=] { cudaMemcpy(in, pinned, bytes, cudaMemcpyHostToDevice); });
  byEvents("down", [=] { cudaMemcpy(pinned, in, bytes, cudaMemcpyDeviceToHost); });
  byEvents("within", [=] { cudaMemcpy(out, in, bytes, cudaMemcpyDeviceToDevice); });
  byEvents("memset", [=] { cudaMemset(out, 0, bytes); });
  cublasHandle_t handle;
  cublasCreate(&handle);
  byEvents("product", [&] { cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 256, 256, 256, &one, in, N, in, N, &one, out, N); });
  cudaStream_t streams[2];
  cudaStreamCreate(streams), cudaStreamCreate(streams + 1);
  for (int other : {0, 1})
    byEvents(other ? "overlapped" : "serial", [&] {
      cudaMemcpyAsync(in, pinned, bytes, cudaMemcpyHostToDevice, streams[0]);
      cudaMemcpyAsync(pinned + N * N, out, bytes, cudaMemcpyDeviceToHost, streams[other]);
    });
}

// By now the clocks are far behind the system's. Nothing ends these waits but their timeouts.
void timeTimeouts() {
  const auto TIMEOUT = 2ms;
  for (int i = 0; i < 5; i++) transpose(naive);
  cudaDeviceSynchronize();
  auto deadline = [=](clockid_t which) {
    timespec at;
    clock_gettime(which, &at);
    at.tv_nsec += nanoseconds(TIMEOUT).count(), at.tv_sec += at.tv_nsec / 1000000000, at.tv_nsec %= 1000000000;
    return at;
  };
  std::mutex mutex;
  std::unique_lock<std::mutex> lock(mutex);
  std::condition_variable condition;
  std::promise<void> promise;
  std::future<void> future = promise.get_future();
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  timespec at;
  byClock("condition", 0, [&] { condition.wait_for(lock, TIMEOUT); });
  byClock("condition", 1, [&] { condition.wait_until(lock, system_clock::now() + TIMEOUT); });
  byClock("future", 0, [&] { future.wait_for(TIMEOUT); });
  byClock("future", 1, [&] { future.wait_until(system_clock::now() + TIMEOUT); });
  byClock("semaphore", 0, [&] { at = deadline(CLOCK_REALTIME), sem_timedwait(&semaphore, &at); });
  byClock("absolute", 0, [&] { at = deadline(CLOCK_MONOTONIC), clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &at, nullptr); });
  byClock("relative", 0, [&] { std::this_thread::sleep_for(TIMEOUT); });
  byEvents("host", [&] { for (auto until = steady_clock::now() + TIMEOUT; steady_clock::now() < until;) {} });
}

// Two threads read the clocks while a third launches. Neither may see a time before one that the other has seen.
void readWhileLaunching() {
  std::atomic<double> seen[std::size(clocks)] = {};
  std::atomic<int> backwards{0};
  std::atomic<bool> done{false};
  auto read = [&] {
    while (!done)
      for (size_t i = 0; i < std::size(clocks); i++) {
        double before = seen[i], now = clocks[i].read();
        backwards += now < before, seen[i] = now;
      }
  };
  std::thread readers[] = {std::thread(read), std::thread(read)};
  for (int i = 0; i < 100; i++) iterate<<<1, 1>>>(out, next, 100, 0), cudaDeviceSynchronize();
  done = true;
  for (std::thread &reader : readers) reader.join();
  printf("backwards %d\n", backwards.load());
}

int main(int, char **args) {
  auto is = [=](const char *name) { return !strcmp(args[1], name); };
  cudaMalloc(&in, bytes), cudaMalloc(&out, bytes), cudaMalloc(&next, sizeof(int));
  cudaMemset(in, 0, bytes), cudaMemset(next, 0, sizeof(int));

  if (is("transposes")) transpose(naive), transpose(tiled), transpose(naive);
  for (int i = 0; is("same") && i < 200; i++) iterate<<<1, 1>>>(out, next, 100, 0);
  for (int i = 0; is("numbered") && i < 200; i++) iterate<<<1, 1>>>(out, next, 100, i);
  for (int i = 0; is("sweep") && i < 200; i++) iterate<<<1, 1>>>(out, next, 100 + i / 50 * 1000, 0);
  for (int i = 0; is("growing") && i < 200; i++) iterate<<<1, 1>>>(out, next, 0, 0);

  if (float *pinned; is("pinned")) cudaMallocHost(&pinned, bytes), iterate<<<1, 1>>>(pinned, next, 100, 0), iterate<<<1, 1>>>(out, next, 100, 0);
  if (is("timed")) timeTransposes();
  if (is("clocks")) timeByEachClock();
  if (is("copies")) timeCopies();
  if (is("timeouts")) timeTimeouts();
  if (is("threads")) readWhileLaunching();
  return cudaDeviceSynchronize();
}
