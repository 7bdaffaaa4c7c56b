// launch: grid(ceil(N, 16), ceil(M, 16)) block(16, 16)
__global__ void product(int M, int N, int K, float alpha, const float *A,
                        const float *B, float beta, float *C) {
  int y = blockIdx.y * 16 + threadIdx.y, x = blockIdx.x * 16 + threadIdx.x;
  float acc = 0;
  for (int t = 0; t < K; t++)
    acc += (y < M ? A[y * K + t] : 0) * (x < N ? B[t * N + x] : 0);
  float before = C[y * N + x];  // @read
  float after = alpha * acc + beta * before;
  if (y < M && x < N) C[y * N + x] = after;
}
//: run FILE --size 20
//: exit 1
//: says out-of-bounds unguarded_read.cu:@read\b
//: fix = C[y * N + x]; => = y < M && x < N ? C[y * N + x] : 0;
