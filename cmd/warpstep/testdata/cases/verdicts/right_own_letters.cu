// launch: grid(ceil(K, 8), ceil(M, 8)) block(8, 8)
// Here A is M by N, B is N by K and C is M by K.
__global__ void product(const float *A, const float *B, float *C, int M, int N,
                        int K) {
  int y = blockIdx.y * 8 + threadIdx.y, x = blockIdx.x * 8 + threadIdx.x;
  if (y >= M || x >= K) return;
  float acc = 0;
  for (int t = 0; t < N; t++) acc += A[y * N + t] * B[t * K + x];
  C[y * K + x] = acc;
}

//: run FILE --size 40x32x16
//: says PASS
//: says A,B,C,M,K,N
//: run FILE --size 16 --json -
//: says A square size hides
