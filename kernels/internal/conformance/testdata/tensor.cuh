#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "test.cuh"

// Products of these add up exactly, in whatever order a Tensor Core takes them.
template <class T> __device__ T small(unsigned word) { return T(float(word % 9) - 4); }
template <> __device__ inline unsigned char small(unsigned word) { return word; }
template <> __device__ inline signed char small(unsigned word) { return word; }

// Within ±1, with every bit in use.
template <class T> __device__ T rough(unsigned word) { return T((int)word * 0x1p-31f); }
