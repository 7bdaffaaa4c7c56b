// Strided and offset copies, and an array of structs against a struct of arrays.

// case: 15625 256 0 float[8000000] float[4000000] int:4000000 int:2
// case: 15625 256 0 float[32000000] float[4000000] int:4000000 int:8
// case: 15625 256 0 float[128000000] float[4000000] int:4000000 int:32
extern "C" __global__ void strided_read(const float *in, float *out, int n, int stride) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i * stride];
}

// case: 15625 256 0 float[4000000] float[8000000] int:4000000 int:2
// case: 15625 256 0 float[4000000] float[32000000] int:4000000 int:8
// case: 15625 256 0 float[4000000] float[128000000] int:4000000 int:32
extern "C" __global__ void strided_write(const float *in, float *out, int n, int stride) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i * stride] = in[i];
}

// case: 78125 256 0 float[20000032] float[20000032] int:20000000 int:0
// case: 78125 256 0 float[20000032] float[20000032] int:20000000 int:3
extern "C" __global__ void offset_copy(const float *in, float *out, int n, int offset) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i + offset] = in[i + offset];
}

struct Particle {
    float x, y, z, vx, vy, vz, mass, charge;
};

// case: 1954 256 0 float[4000000] float:0.01 int:500000
// case: 23438 256 0 float[48000000] float:0.01 int:6000000
extern "C" __global__ void move_array_of_structs(Particle *particles, float dt, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        particles[i].x += particles[i].vx * dt;
        particles[i].y += particles[i].vy * dt;
        particles[i].z += particles[i].vz * dt;
    }
}

// case: 23438 256 0 float[6000000] float[6000000] float[6000000] float[6000000] float[6000000] float[6000000] float:0.01 int:6000000
extern "C" __global__ void move_struct_of_arrays(float *x, float *y, float *z, const float *vx,
                                                 const float *vy, const float *vz, float dt, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        x[i] += vx[i] * dt;
        y[i] += vy[i] * dt;
        z[i] += vz[i] * dt;
    }
}
