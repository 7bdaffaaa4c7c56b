// The system's libraries are not instrumented, so the calls that use the program's
// arrays, read a clock or wake a thread pass through here. These definitions are
// hidden, so only the program's own calls reach them, and weak, to yield to its own.
#ifdef __GLIBC__
#include <dlfcn.h>
#include <printf.h>
#include <stdarg.h>
#include <time.h>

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

BEFORE(clock_t, clock, (), (), noteClock())
BEFORE(int, gettimeofday, (void *time, void *zone), (time, zone), noteClock())
BEFORE(int, clock_gettime, (clockid_t which, timespec *time), (which, time), noteClock())

// These are not passed on, since the linker may drop a library that has no other use.
static int64_t nanoseconds(clockid_t which) {
  timespec time;
  clock_gettime(which, &time);
  return time.tv_sec * int64_t(1000000000) + time.tv_nsec;
}
DEFINE(int64_t, _ZNSt6chrono3_V212steady_clock3nowEv, ()) { return nanoseconds(CLOCK_MONOTONIC); }
DEFINE(int64_t, _ZNSt6chrono3_V212system_clock3nowEv, ()) { return nanoseconds(CLOCK_REALTIME); }
DEFINE(double, omp_get_wtime, ()) { return nanoseconds(CLOCK_MONOTONIC) * 1e-9; }

#undef DEFINE
#undef NEXT
#endif
