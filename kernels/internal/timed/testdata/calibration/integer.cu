// Integer arithmetic: hashes, random numbers, division and 64-bit operations.

__device__ inline unsigned mix(unsigned h) {
    h = (h ^ h >> 16) * 0x85ebca6bu;
    h = (h ^ h >> 13) * 0xc2b2ae35u;
    return h ^ h >> 16;
}

// case: 4096 256 0 int[1048576] int[1048576] int:1048576 int:200
// case: 4096 256 0 int[1048576] int[1048576] int:1048576 int:4
extern "C" __global__ void hash32(const unsigned *in, unsigned *out, int n, int rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned h = in[i] + i;
    for (int k = 0; k < rounds; k++) h = mix(h + k);
    out[i] = h;
}

// case: 4096 256 0 int[1048576] int[1048576] int:1048576 int:200
extern "C" __global__ void hash64(const unsigned *in, unsigned *out, int n, int rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned long long h = in[i] + i;
    for (int k = 0; k < rounds; k++) {
        h += 0x9e3779b97f4a7c15ull;
        h = (h ^ h >> 30) * 0xbf58476d1ce4e5b9ull;
        h = (h ^ h >> 27) * 0x94d049bb133111ebull;
        h ^= h >> 31;
    }
    out[i] = (unsigned)(h >> 32);
}

// case: 1100 256 0 int[28160000] int:100
extern "C" __global__ void xorshift_fill(unsigned *out, int each) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
    unsigned state = mix(i + 1);
    for (int k = 0; k < each; k++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        out[k * threads + i] = state;
    }
}

// case: 1024 256 0 int[1] int:500
// case: 32 256 0 int[1] int:16000
extern "C" __global__ void monte_carlo_pi(unsigned *total, int samples) {
    unsigned state = mix(blockIdx.x * blockDim.x + threadIdx.x + 1), hits = 0;
    for (int k = 0; k < samples; k++) {
        state = state * 1664525u + 1013904223u;
        float x = state * 2.3283064e-10f;
        state = state * 1664525u + 1013904223u;
        float y = state * 2.3283064e-10f;
        hits += x * x + y * y <= 1.0f;
    }
    for (int d = 16; d > 0; d /= 2) hits += __shfl_down_sync(0xffffffff, hits, d);
    if (threadIdx.x % 32 == 0) atomicAdd(total, hits);
}

__device__ inline void sum_digits(int *out, int n, int count, int base) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int sum = 0;
    for (int k = 0; k < count; k++) {
        int v = i * count + k;
        for (int digit = 0; digit < 8; digit++) {
            sum += v % base;
            v /= base;
        }
    }
    out[i] = sum;
}

// case: 3907 256 0 int[1000000] int:1000000 int:32 int:10
extern "C" __global__ void digits_variable_base(int *out, int n, int count, int base) {
    sum_digits(out, n, count, base);
}

// case: 3907 256 0 int[1000000] int:1000000 int:32
extern "C" __global__ void digits_base_ten(int *out, int n, int count) {
    sum_digits(out, n, count, 10);
}

// case: 7813 256 0 int[2000000] int:2000000 long:1000000005 long:1000000007
extern "C" __global__ void modular_power(unsigned *out, int n, unsigned long long exponent,
                                         unsigned long long modulus) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned long long base = i + 2, result = 1;
    for (; exponent > 0; exponent >>= 1) {
        if (exponent & 1) result = result * base % modulus;
        base = base * base % modulus;
    }
    out[i] = (unsigned)result;
}
