// launch: grid(ceil(N, 16), ceil(M, 16), 1) block(16, 16)
__global__ void product(const float *A, const float *B, float *C, int BATCH,
                        int M, int N, int K) {
  int r = blockIdx.y * 16 + threadIdx.y, c = blockIdx.x * 16 + threadIdx.x;
  if (r >= M || c >= N) return;
  for (int z = 0; z < BATCH; z++) {
    float s = 0;
    for (int k = 0; k < K; k++)
      s += A[(z * M + r) * K + k] * B[(z * K + k) * N + c];
    C[(z * M + r) * N + c] = s;
  }
}

//: run FILE --size 32
//: exit 2
//: says UNKNOWN
//: says Say what they are with --args
//: run FILE --size 40x24x8 --args A,B,C,1,M,N,K
//: says PASS
