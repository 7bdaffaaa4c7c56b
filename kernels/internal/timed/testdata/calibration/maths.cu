// Floating-point arithmetic: polynomials, library functions and their intrinsics, and division.

// The sum of the first powers of x, by Horner's rule.
// case: 4096 256 0 float[1048576] float[1048576] int:1048576 int:4096
// case: 100 128 0 float[12800] float[12800] int:12800 int:20000
extern "C" __global__ void polynomial_one_chain(const float *in, float *out, int n, int terms) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float x = in[i], sum = 0;
    for (int k = 0; k < terms; k++) sum = sum * x + 1.0f;
    out[i] = sum;
}

// A polynomial of as many terms, as four independent polynomials in the fourth power of x.
// case: 4096 256 0 float[1048576] float[1048576] int:1048576 int:4096
// case: 100 128 0 float[12800] float[12800] int:12800 int:20000
extern "C" __global__ void polynomial_four_chains(const float *in, float *out, int n, int terms) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float x = in[i], x4 = x * x * x * x, a = 0, b = 0, c = 0, d = 0;
    for (int k = 0; k < terms; k += 4) {
        a = a * x4 + 1.0f;
        b = b * x4 + 0.5f;
        c = c * x4 + 0.25f;
        d = d * x4 + 0.125f;
    }
    out[i] = a + x * (b + x * (c + x * d));
}

// case: 3907 256 0 float[1000000]~-3..3 float[1000000] int:1000000 int:64
extern "C" __global__ void waves(const float *in, float *out, int n, int terms) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float x = in[i], sum = 0;
    for (int k = 1; k <= terms; k++) sum += sinf(k * x) * cosf(x + k);
    out[i] = sum;
}

// case: 3907 256 0 float[1000000]~-3..3 float[1000000] int:1000000 int:64
extern "C" __global__ void waves_intrinsic(const float *in, float *out, int n, int terms) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float x = in[i], sum = 0;
    for (int k = 1; k <= terms; k++) sum += __sinf(k * x) * __cosf(x + k);
    out[i] = sum;
}

// case: 3907 256 0 float[1000000]~0..2 float[1000000] int:1000000 int:32
extern "C" __global__ void log_pow_tanh(const float *in, float *out, int n, int terms) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float x = in[i], sum = 0;
    for (int k = 1; k <= terms; k++) {
        float v = x + 0.02f * k;
        sum += logf(v) + powf(v, 1.7f) + tanhf(v);
    }
    out[i] = sum;
}

// case: 3907 256 0 float[1000000]~0..2 float[1000000] int:1000000 int:32
extern "C" __global__ void log_pow_tanh_intrinsic(const float *in, float *out, int n, int terms) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float x = in[i], sum = 0;
    for (int k = 1; k <= terms; k++) {
        float v = x + 0.02f * k;
        sum += __logf(v) + __powf(v, 1.7f) + 1.0f - __fdividef(2.0f, __expf(2.0f * v) + 1.0f);
    }
    out[i] = sum;
}

__device__ inline float normal_below(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
    float series = k * (0.3193815f + k * (-0.3565638f + k * (1.781478f + k * (-1.821256f + k * 1.330274f))));
    float tail = 0.3989423f * expf(-0.5f * d * d) * series;
    return d > 0 ? 1.0f - tail : tail;
}

// case: 31250 128 0 float[4000000]~5..30 float[4000000]~1..100 float[4000000]~1..10 float[4000000] float[4000000] float:0.02 float:0.3 int:4000000
extern "C" __global__ void black_scholes(const float *price, const float *strike, const float *years, float *call,
                                         float *put, float rate, float volatility, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float s = price[i], x = strike[i], t = years[i], spread = volatility * sqrtf(t);
    float d = (logf(s / x) + (rate + 0.5f * volatility * volatility) * t) / spread;
    float p1 = normal_below(d), p2 = normal_below(d - spread), discounted = x * expf(-rate * t);
    call[i] = s * p1 - discounted * p2;
    put[i] = discounted * (1.0f - p2) - s * (1.0f - p1);
}

// case: 3907 256 0 double[1000000]~0..4 double[1000000] int:1000000 int:50
extern "C" __global__ void double_exp_sqrt(const double *in, double *out, int n, int terms) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    double x = in[i], sum = 0;
    for (int k = 1; k <= terms; k++) sum += exp(-0.1 * k * x) * sqrt(x + k);
    out[i] = sum;
}

template <typename T>
__device__ void continued_fraction(const T *in, T *out, int n, int depth) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    T x = in[i], value = 1;
    for (int k = 0; k < depth; k++) value = x / (1 + value);
    out[i] = value;
}

// case: 1954 256 0 float[500000]~1..4 float[500000] int:500000 int:200
extern "C" __global__ void divide_float(const float *in, float *out, int n, int depth) {
    continued_fraction(in, out, n, depth);
}

// case: 1954 256 0 double[500000]~1..4 double[500000] int:500000 int:200
extern "C" __global__ void divide_double(const double *in, double *out, int n, int depth) {
    continued_fraction(in, out, n, depth);
}
