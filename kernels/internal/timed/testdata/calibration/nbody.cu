// All-pairs gravity: each body is x, y, z and a mass, and each thread sums the pull on one body.

template <bool FAST>
__device__ void pull(float4 self, float4 other, float3 &sum) {
    float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
    float square = dx * dx + dy * dy + dz * dz + 1e-4f;
    float inverse = FAST ? rsqrtf(square) : 1.0f / sqrtf(square);
    float strength = other.w * inverse * inverse * inverse;
    sum.x += dx * strength;
    sum.y += dy * strength;
    sum.z += dz * strength;
}

template <bool FAST>
__device__ void from_global(const float4 *bodies, float4 *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 self = bodies[i];
    float3 sum = make_float3(0, 0, 0);
    for (int j = 0; j < n; j++) pull<FAST>(self, bodies[j], sum);
    out[i] = make_float4(sum.x, sum.y, sum.z, 0);
}

// case: 120 128 0 float[61440] float[61440] int:15360
extern "C" __global__ void nbody_global_sqrt(const float4 *bodies, float4 *out, int n) {
    from_global<false>(bodies, out, n);
}

// case: 120 128 0 float[61440] float[61440] int:15360
// case: 4 256 0 float[4000] float[4000] int:1000
extern "C" __global__ void nbody_global_rsqrt(const float4 *bodies, float4 *out, int n) {
    from_global<true>(bodies, out, n);
}

// n is a multiple of the block's size.
template <bool FAST>
__device__ void from_tiles(const float4 *bodies, float4 *out, int n) {
    extern __shared__ float4 tile[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 self = bodies[i];
    float3 sum = make_float3(0, 0, 0);
    for (int base = 0; base < n; base += blockDim.x) {
        tile[threadIdx.x] = bodies[base + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < blockDim.x; j++) pull<FAST>(self, tile[j], sum);
        __syncthreads();
    }
    out[i] = make_float4(sum.x, sum.y, sum.z, 0);
}

// case: 120 128 2048 float[61440] float[61440] int:15360
extern "C" __global__ void nbody_tiled_sqrt(const float4 *bodies, float4 *out, int n) {
    from_tiles<false>(bodies, out, n);
}

// case: 120 128 2048 float[61440] float[61440] int:15360
// case: 270 128 2048 float[138240] float[138240] int:34560
extern "C" __global__ void nbody_tiled_rsqrt(const float4 *bodies, float4 *out, int n) {
    from_tiles<true>(bodies, out, n);
}

// case: 120 128 0 double[61440]~0..1 double[61440] int:15360
extern "C" __global__ void nbody_double(const double *bodies, double *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    double x = bodies[4 * i], y = bodies[4 * i + 1], z = bodies[4 * i + 2];
    double ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        double dx = bodies[4 * j] - x, dy = bodies[4 * j + 1] - y, dz = bodies[4 * j + 2] - z;
        double inverse = rsqrt(dx * dx + dy * dy + dz * dz + 1e-4);
        double strength = bodies[4 * j + 3] * inverse * inverse * inverse;
        ax += dx * strength;
        ay += dy * strength;
        az += dz * strength;
    }
    out[4 * i] = ax;
    out[4 * i + 1] = ay;
    out[4 * i + 2] = az;
}
