// bfloat16: a float without the last 16 bits of its fraction.
#pragma once
#include "cuda_fp16.h"

#define WS_ONE __nv_bfloat16
#define WS_TWO __nv_bfloat162
#define WS_NAME(before, after) before##bfloat16##after
#define WS_PTX "bf16"
#define WS_FRACTION_BITS 7
#define WS_NATIVE_FROM 900
#include "warpstep/narrow.h"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
WS_BOTH __nv_bfloat162 __halves2bfloat162(__nv_bfloat16 x, __nv_bfloat16 y) { return {x, y}; }
WS_BOTH __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 x) { return {x, x}; }
