// The system's libraries are not instrumented, so the calls that use the program's
// arrays, read a clock, wait until a time or wake a thread pass through here. These definitions are
// hidden, so only the program's own calls reach them, and weak, to yield to its own.
#ifdef __GLIBC__
#include <printf.h>
#include <stdarg.h>
#include <sys/time.h>

#define DEFINE(Result, name, params)                                                              \
  extern "C" __attribute__((weak, visibility("hidden"))) Result interposed_##name params asm(#name); \
  Result interposed_##name params
#define NEXT(Result, name, params)                                     \
  static Result(*next) params;                                         \
  if (!next) next = reinterpret_cast<Result(*) params>(dlsym(RTLD_NEXT, #name))

// BEFORE does something before the library's own function, and AFTER does it with the result.
#define BEFORE(Result, name, params, args, action) \
  DEFINE(Result, name, params) {                   \
    NEXT(Result, name, params);                    \
    return action, next args;                      \
  }
#define AFTER(Result, name, params, args, action) \
  DEFINE(Result, name, params) {                  \
    NEXT(Result, name, params);                   \
    Result result = next args;                    \
    return action, result;                        \
  }
#define READS(at, bytes) touch(at, bytes, false)
#define WRITES(at, bytes) touch(at, bytes, true)

BEFORE(void *, memcpy, (void *to, const void *from, size_t n), (to, from, n), (READS(from, n), WRITES(to, n)))
BEFORE(void *, memmove, (void *to, const void *from, size_t n), (to, from, n), (READS(from, n), WRITES(to, n)))
BEFORE(void *, memset, (void *to, int value, size_t n), (to, value, n), WRITES(to, n))
BEFORE(int, memcmp, (const void *a, const void *b, size_t n), (a, b, n), (READS(a, n), READS(b, n)))
BEFORE(int, bcmp, (const void *a, const void *b, size_t n), (a, b, n), (READS(a, n), READS(b, n)))
BEFORE(void, qsort, (void *at, size_t n, size_t each, void *compare), (at, n, each, compare), WRITES(at, n * each))
AFTER(size_t, strlen, (const char *text), (text), READS(text, result + 1))
BEFORE(int, puts, (const char *text), (text), READS(text, 1))
BEFORE(char *, strcpy, (char *to, const char *from), (to, from), WRITES(to, strlen(from) + 1))
BEFORE(int, strcmp, (const char *a, const char *b), (a, b), (READS(a, 1), READS(b, 1)))

BEFORE(size_t, fwrite, (const void *at, size_t each, size_t n, FILE *file), (at, each, n, file), READS(at, each * n))
AFTER(size_t, fread, (void *at, size_t each, size_t n, FILE *file), (at, each, n, file), WRITES(at, each * result))
BEFORE(ssize_t, write, (int file, const void *at, size_t n), (file, at, n), (READS(at, n), noteSignal()))
AFTER(ssize_t, read, (int file, void *at, size_t n), (file, at, n), WRITES(at, result > 0 ? result : 0))
// std::ostream::write and std::istream::read
BEFORE(void *, _ZNSo5writeEPKcl, (void *stream, const char *at, long n), (stream, at, n), READS(at, n))
BEFORE(void *, _ZNSi4readEPcl, (void *stream, char *at, long n), (stream, at, n), WRITES(at, n))

// Of its arguments, the program has itself loaded all but the strings.
DEFINE(int, printf, (const char *format, ...)) {
  const size_t MOST = 32;
  int types[MOST];
  va_list args;
  va_start(args, format);
  for (size_t i = 0, count = std::min(MOST, parse_printf_format(format, MOST, types)); i < count; i++) {
    if (types[i] == PA_STRING) READS(va_arg(args, const char *), 1);
    else if (types[i] == PA_DOUBLE) va_arg(args, double);
    else if (types[i] == (PA_DOUBLE | PA_FLAG_LONG_DOUBLE)) va_arg(args, long double);
    else va_arg(args, void *);
  }
  va_end(args);
  va_start(args, format);
  int printed = vprintf(format, args);
  va_end(args);
  return printed;
}

BEFORE(int, pthread_mutex_lock, (void *mutex), (mutex), noteSignal())
BEFORE(int, pthread_barrier_wait, (void *barrier), (barrier), noteSignal())
BEFORE(int, sem_post, (void *semaphore), (semaphore), noteSignal())

// shownTime reads one of the system's clocks, or else what takes its place.
static int shownTime(clockid_t which, timespec *time) {
  static const clockid_t walls[] = {CLOCK_REALTIME, CLOCK_REALTIME_COARSE, CLOCK_TAI, CLOCK_MONOTONIC, CLOCK_MONOTONIC_COARSE, CLOCK_MONOTONIC_RAW, CLOCK_BOOTTIME};
  const size_t WALLS = sizeof walls / sizeof *walls, wall = std::find(walls, walls + WALLS, which) - walls;
  static std::atomic<int64_t> aheadOfMonotonic[WALLS];  // found once, or it would jitter; 0 until then
  if (!predictsClocks || (wall == WALLS && which != processorClock.source)) return systemClock(which, time);
  int64_t now = which == processorClock.source ? processorClock.read() : wallClock.read();
  if (wall < WALLS && which != wallClock.source) {
    int64_t unknown = 0;
    if (!aheadOfMonotonic[wall]) aheadOfMonotonic[wall].compare_exchange_strong(unknown, (systemTime(which) - systemTime(wallClock.source)) | 1);
    now += aheadOfMonotonic[wall];
  }
  *time = {time_t(now / SECOND), long(now % SECOND)};
  return 0;
}

static int64_t nanoseconds(clockid_t which) {
  timespec time;
  noteClock(), shownTime(which, &time);
  return time.tv_sec * SECOND + time.tv_nsec;
}

DEFINE(int, clock_gettime, (clockid_t which, timespec *time)) { return noteClock(), shownTime(which, time); }
DEFINE(clock_t, clock, ()) { return nanoseconds(CLOCK_PROCESS_CPUTIME_ID) / (SECOND / CLOCKS_PER_SEC); }
DEFINE(int, gettimeofday, (timeval *time, struct timezone *zone)) {
  int64_t now = nanoseconds(CLOCK_REALTIME);
  if (time) *time = {time_t(now / SECOND), suseconds_t(now % SECOND / 1000)};
  if (zone) *zone = {};
  return 0;
}
// These two more often seed a generator, or set a deadline, than time a kernel.
DEFINE(int, timespec_get, (timespec *time, int base)) { return base == TIME_UTC && shownTime(CLOCK_REALTIME, time) == 0 ? base : 0; }
DEFINE(time_t, time, (time_t *copy)) {
  timespec time;
  shownTime(CLOCK_REALTIME, &time);
  return copy ? *copy = time.tv_sec : time.tv_sec;
}

// These are not passed on, since the linker may drop a library that has no other use.
DEFINE(int64_t, _ZNSt6chrono3_V212steady_clock3nowEv, ()) { return nanoseconds(CLOCK_MONOTONIC); }
DEFINE(int64_t, _ZNSt6chrono3_V212system_clock3nowEv, ()) { return nanoseconds(CLOCK_REALTIME); }
DEFINE(double, omp_get_wtime, ()) { return nanoseconds(CLOCK_MONOTONIC) * 1e-9; }

// A Deadline is a time that the program has worked out from its clocks, as the system's have it.
struct Deadline : timespec {
  explicit Deadline(const timespec *shown) : timespec(*shown) {
    const time_t NEVER = INT64_MAX / SECOND / 2;
    if (!predictsClocks || tv_sec < 0 || tv_sec > NEVER || tv_nsec < 0 || tv_nsec >= SECOND) return;
    int64_t shownNow = wallClock.read();  // first, so that no wait ends early
    int64_t real = std::max<int64_t>(0, tv_sec * SECOND + tv_nsec - shownNow + systemTime(wallClock.source));
    tv_sec = real / SECOND, tv_nsec = real % SECOND;
  }
  operator const timespec *() const { return this; }
};

#define UNTIL(name, params, args) BEFORE(int, name, params, args, void())
#define AT const timespec *at
UNTIL(clock_nanosleep, (clockid_t which, int flags, AT, timespec *left), (which, flags, flags & TIMER_ABSTIME ? Deadline(at) : at, left))
UNTIL(pthread_cond_clockwait, (void *condition, void *mutex, clockid_t which, AT), (condition, mutex, which, Deadline(at)))
UNTIL(pthread_mutex_timedlock, (void *mutex, AT), (mutex, Deadline(at)))
UNTIL(pthread_mutex_clocklock, (void *mutex, clockid_t which, AT), (mutex, which, Deadline(at)))
UNTIL(pthread_rwlock_timedrdlock, (void *lock, AT), (lock, Deadline(at)))
UNTIL(pthread_rwlock_timedwrlock, (void *lock, AT), (lock, Deadline(at)))
UNTIL(pthread_rwlock_clockrdlock, (void *lock, clockid_t which, AT), (lock, which, Deadline(at)))
UNTIL(pthread_rwlock_clockwrlock, (void *lock, clockid_t which, AT), (lock, which, Deadline(at)))
UNTIL(sem_timedwait, (void *semaphore, AT), (semaphore, Deadline(at)))
UNTIL(sem_clockwait, (void *semaphore, clockid_t which, AT), (semaphore, which, Deadline(at)))
UNTIL(cnd_timedwait, (void *condition, void *mutex, AT), (condition, mutex, Deadline(at)))
UNTIL(mtx_timedlock, (void *mutex, AT), (mutex, Deadline(at)))

// Where glibc has two versions of this, dlsym may give the one for an older pthread_cond_t.
DEFINE(int, pthread_cond_timedwait, (void *condition, void *mutex, AT)) {
  static void *newer = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2");
  NEXT(int, pthread_cond_timedwait, (void *, void *, const timespec *));
  return (newer ? reinterpret_cast<decltype(next)>(newer) : next)(condition, mutex, Deadline(at));
}

// std::future's wait_for and wait_until
#define FUTURE(name)                                                                                         \
  DEFINE(bool, name, (void *future, unsigned *word, unsigned value, bool timed, time_t seconds, long rest)) { \
    NEXT(bool, name, (void *, unsigned *, unsigned, bool, time_t, long));                                    \
    timespec shown = {seconds, rest};                                                                        \
    Deadline real(&shown);                                                                                   \
    return next(future, word, value, timed, real.tv_sec, real.tv_nsec);                                      \
  }
FUTURE(_ZNSt28__atomic_futex_unsigned_base19_M_futex_wait_untilEPjjbNSt6chrono8durationIlSt5ratioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE)
FUTURE(_ZNSt28__atomic_futex_unsigned_base26_M_futex_wait_until_steadyEPjjbNSt6chrono8durationIlSt5ratioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE)

#undef AT
#undef DEFINE
#undef NEXT
#endif
