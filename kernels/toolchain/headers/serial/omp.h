// OpenMP with one thread, for a clang that has no OpenMP library. Its pragmas are ignored.
#pragma once
#include <sys/time.h>

static inline int omp_get_thread_num(void) { return 0; }
static inline int omp_get_num_threads(void) { return 1; }
static inline int omp_get_max_threads(void) { return 1; }
static inline int omp_get_num_procs(void) { return 1; }
static inline int omp_in_parallel(void) { return 0; }
static inline void omp_set_num_threads(int threads) {}
static inline void omp_set_dynamic(int allowed) {}
static inline double omp_get_wtime(void) {
  struct timeval now;
  gettimeofday(&now, 0);
  return now.tv_sec + now.tv_usec * 1e-6;
}
