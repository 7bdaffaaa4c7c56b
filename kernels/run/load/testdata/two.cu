// launch: grid(1) block(32)
__global__ void first(float *x) { x[threadIdx.x] = 1; }

// launch: grid(2) block(64)
__global__ void second(float *x) { x[blockIdx.x * 64 + threadIdx.x] = 2; }
