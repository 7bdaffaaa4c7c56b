#pragma once
#include <assert.h>
#include <stdio.h>

#define KERNEL(name) extern "C" __global__ void name(float *in, float *out, float *fresh, int n)
#define T ((int)threadIdx.x)
#define GLOBAL_T ((int)(blockIdx.x * blockDim.x + threadIdx.x))
constexpr unsigned FULL = 0xffffffff;
