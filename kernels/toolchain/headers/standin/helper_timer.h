// A stand-in for the header of NVIDIA's samples: a stopwatch, in milliseconds.
#pragma once
#include <time.h>

class StopWatchInterface {
 public:
  void start() { since = now(), running = true; }
  void stop() { total = getTime(), running = false, laps++; }
  void reset() { since = now(), total = laps = 0; }
  float getTime() { return total + (running ? now() - since : 0); }
  float getAverageTime() { return laps ? total / laps : 0; }

 private:
  static double now() {
    timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
  }
  double since = 0, total = 0;
  int laps = 0;
  bool running = false;
};

inline bool sdkCreateTimer(StopWatchInterface **watch) { return *watch = new StopWatchInterface, true; }
inline bool sdkDeleteTimer(StopWatchInterface **watch) { return delete *watch, *watch = nullptr, true; }
inline bool sdkStartTimer(StopWatchInterface **watch) { return (*watch)->start(), true; }
inline bool sdkStopTimer(StopWatchInterface **watch) { return (*watch)->stop(), true; }
inline bool sdkResetTimer(StopWatchInterface **watch) { return (*watch)->reset(), true; }
inline float sdkGetTimerValue(StopWatchInterface **watch) { return (*watch)->getTime(); }
inline float sdkGetAverageTimerValue(StopWatchInterface **watch) { return (*watch)->getAverageTime(); }
