__global__ void gemm() {}
