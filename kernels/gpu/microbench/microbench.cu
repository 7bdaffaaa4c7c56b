// The microbenchmarks behind a card's timing profile. All take the same arguments. The memory holds zeros, and
// a kernel stores a result only if it is one that cannot occur, so that the compiler must compute it.
#include <cuda_fp16.h>
#include <mma.h>

struct Arguments {
    unsigned *memory;
    unsigned words; // of the memory, that are used
    int steps;
    unsigned run; // neighbouring lanes that access neighbouring words
};

#define MICROBENCHMARK(name) extern "C" __global__ void name(Arguments a)

template <class T> __device__ void keep(Arguments a, T result) {
    if (result == T(-12345)) *a.memory = 0;
}

MICROBENCHMARK(empty) {}

MICROBENCHMARK(spin) {
    for (long long start = clock64(); clock64() - start < a.steps;) {}
}

// One warp of a chain shows an instruction's latency, and a full card shows its throughput.
template <class T, class Step> __device__ void chain(Arguments a, Step step) {
    T x = threadIdx.x, y = a.run + threadIdx.x;
#pragma unroll 1
    for (int i = 0; i < a.steps; i += 128) {
#pragma unroll
        for (int j = 0; j < 128; j++) x = step(x, y);
    }
    keep(a, x);
}

MICROBENCHMARK(fp32) { chain<float>(a, [](float x, float y) { return fmaf(x, y, y); }); }
MICROBENCHMARK(fp64) { chain<double>(a, [](double x, double y) { return fma(x, y, y); }); }
MICROBENCHMARK(integer) { chain<unsigned>(a, [](unsigned x, unsigned y) { return __funnelshift_l(x, y, x); }); }
MICROBENCHMARK(barrier) { chain<float>(a, [](float x, float) { return __syncthreads(), x; }); }

MICROBENCHMARK(special) {
    chain<float>(a, [](float x, float) {
        asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
        return x;
    });
}

MICROBENCHMARK(shared) {
    __shared__ unsigned offsets[32];
    offsets[threadIdx.x] = threadIdx.x;
    chain<unsigned>(a, [](unsigned x, unsigned) { return *(volatile unsigned *)((char *)offsets + (x & 0x7c)); });
}

__constant__ unsigned table[64];

MICROBENCHMARK(constant) {
    chain<unsigned>(a, [](unsigned x, unsigned) { return *(unsigned *)((char *)table + (x & 0xe0)); });
}

MICROBENCHMARK(branch) {
    float x = threadIdx.x;
#pragma unroll 1
    for (int i = 0; i < a.steps; i++) x = fmaf(x, x, x);
    keep(a, x);
}

MICROBENCHMARK(tensor) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, col_major> right;
    fragment<accumulator, 16, 16, 16, float> sums;
    fill_fragment(left, __float2half(a.run));
    fill_fragment(right, __float2half(0.5f));
    fill_fragment(sums, 0);
    sums.x[7] = a.run; // or the two halves would be computed once
#pragma unroll 1
    for (int i = 0; i < a.steps; i += 32) {
#pragma unroll
        for (int j = 0; j < 32; j++) mma_sync(sums, left, right, sums);
    }
    keep(a, sums.x[0] + sums.x[7]);
}

// scattered is a thread's word in one of its steps. Each run of lanes goes to a random place.
__device__ unsigned *scattered(Arguments a, int step) {
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, hash = (thread / a.run * a.steps + step) * 0x9e3779b1u;
    hash = (hash ^ hash >> 15) * 0x85ebca6bu;
    return a.memory + __umulhi(hash ^ hash >> 13, a.words / a.run) * a.run + thread % a.run;
}

// Each load's address depends on the one before.
MICROBENCHMARK(gather) {
    unsigned zero = 0;
#pragma unroll 16
    for (int i = 0; i < a.steps; i++) zero = scattered(a, i)[zero];
    keep(a, zero);
}

MICROBENCHMARK(scatter) {
    for (int i = 0; i < a.steps; i++) *scattered(a, i) = 0;
}

MICROBENCHMARK(atomic) {
    for (int i = 0; i < a.steps; i++) atomicAdd(scattered(a, i), a.run >> 8);
}

// A pass of read goes over the memory once, past L1. Each block takes another part of it in the next.
MICROBENCHMARK(read) {
    unsigned sum = 0;
    for (int pass = 0; pass < a.steps; pass++) {
#pragma unroll 4
        for (unsigned i = (blockIdx.x + 37 * pass) % gridDim.x * blockDim.x + threadIdx.x; i < a.words / 4; i += gridDim.x * blockDim.x) {
            uint4 v = __ldcg((uint4 *)a.memory + i);
            sum += v.x + v.y + v.z + v.w;
        }
    }
    keep(a, sum);
}

MICROBENCHMARK(write) {
    for (int pass = 0; pass < a.steps; pass++) {
        for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < a.words / 4; i += gridDim.x * blockDim.x) {
            __stcg((uint4 *)a.memory + i, uint4{});
        }
    }
}

// Each thread of copy moves 16 bytes from the first half of the memory to the second.
MICROBENCHMARK(copy) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    ((uint4 *)a.memory)[a.words / 8 + i] = ((uint4 *)a.memory)[i];
}
