// The host's clocks, where they show predicted time. They run with the system's, but stand still
// while warpstep works, and leap by the time that it says the host has waited for the device.
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <time.h>

#include <algorithm>
#include <atomic>

namespace {

bool predictsClocks;

// The stand-in's own work is not watched.
thread_local volatile bool inStandIn;
struct InStandIn {
  bool before = inStandIn;
  InStandIn() { inStandIn = true; }
  ~InStandIn() { inStandIn = before; }
};

const int64_t SECOND = 1000000000;

// systemClock is the C library's clock_gettime, which libraries.cpp hides.
int systemClock(clockid_t which, timespec *time) {
  static decltype(systemClock) *next;
  if (!next) next = reinterpret_cast<decltype(next)>(dlsym(RTLD_NEXT, "clock_gettime"));
  return next(which, time);
}

int64_t systemTime(clockid_t which) {
  timespec time = {};
  systemClock(which, &time);
  return time.tv_sec * SECOND + time.tv_nsec;
}

// A Clock counts nanoseconds. Reading it takes no lock, since a signal handler may.
struct Clock {
  // Less than this between two calls is mostly the stand-in's own return and entry. Leaving it
  // out makes the time between two events the same in every run.
  static constexpr int64_t SHORTEST_HOST_WORK = 10000;

  clockid_t source;
  std::atomic<int64_t> behind{0};           // the source
  std::atomic<int64_t> ceiling{INT64_MAX};  // where it stands, while it is stopped
  std::atomic<int64_t> latest{0};           // that anyone has read
  int64_t startedAt = 0;

  int64_t read() {
    int64_t real = systemTime(source), most = ceiling;  // in this order, no stop in between can leak in
    int64_t now = std::min(real - behind, most), seen = latest;
    while (seen < now && !latest.compare_exchange_weak(seen, now)) {}
    return std::max(seen, now);
  }
  void stop() {
    int64_t now = systemTime(source) - behind;
    ceiling = std::max(now - startedAt < SHORTEST_HOST_WORK ? startedAt : now, latest.load());
  }
  void start() {
    startedAt = std::max(ceiling.load(), latest.load());
    behind = systemTime(source) - startedAt;
    ceiling = INT64_MAX;
  }
};
// A wait for the device counts as processor time too, since CUDA spins in it.
Clock wallClock = {CLOCK_MONOTONIC}, processorClock = {CLOCK_PROCESS_CPUTIME_ID};

pthread_mutex_t clockTurn = PTHREAD_MUTEX_INITIALIZER;
int stops;

// An Untimed stops the clocks while it lasts. It does so for all threads, since any may be waiting for this one.
class Untimed {
  template <typename Change>
  static void change(Change change) {
    if (!predictsClocks) return;
    InStandIn inside;
    pthread_mutex_lock(&clockTurn);
    change();
    pthread_mutex_unlock(&clockTurn);
  }

 public:
  Untimed() {
    change([] { if (stops++ == 0) wallClock.stop(), processorClock.stop(); });
  }
  ~Untimed() {
    change([] { if (--stops == 0) processorClock.start(), wallClock.start(); });
  }
  void leap(int64_t nanoseconds) {
    change([=] { wallClock.ceiling += nanoseconds, processorClock.ceiling += nanoseconds; });
  }
};

// Nothing would start a stopped clock in a child of fork.
const int forksHaveRealClocks = pthread_atfork(nullptr, nullptr, [] { predictsClocks = false; });

}  // namespace
