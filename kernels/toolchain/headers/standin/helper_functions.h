// A stand-in for the header of NVIDIA's samples. Programs rely on what it includes.
#pragma once
#include <assert.h>
#include <math.h>

#include <algorithm>
#include <iostream>
#include <vector>

#include "helper_string.h"
#include "helper_timer.h"

// sdkCompareL2fe tells whether data's distance from reference is below epsilon
// times the length of reference.
inline bool sdkCompareL2fe(const float *reference, const float *data, unsigned count, float epsilon) {
  double distance = 0, length = 0;
  for (unsigned i = 0; i < count; i++) {
    distance += (reference[i] - data[i]) * (reference[i] - data[i]);
    length += reference[i] * reference[i];
  }
  return sqrt(distance) < epsilon * sqrt(length);
}
