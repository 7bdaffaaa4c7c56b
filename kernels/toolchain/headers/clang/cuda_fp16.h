// half: 5 bits of exponent and 10 of fraction.
#pragma once
#include "cuda_runtime.h"

#define WS_ONE __half
#define WS_TWO __half2
#define WS_NAME(before, after) before##half##after
#define WS_PTX "f16"
#define WS_FRACTION_BITS 10
#define WS_NATIVE_FROM 530
#include "warpstep/narrow.h"

typedef __half half;
typedef __half2 half2;
WS_BOTH __half2 __halves2half2(__half x, __half y) { return {x, y}; }
WS_BOTH __half2 __half2half2(__half x) { return {x, x}; }
