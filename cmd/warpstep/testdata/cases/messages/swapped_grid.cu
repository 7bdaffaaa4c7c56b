// launch: grid(ceil(M, 32), ceil(N, 32)) block(32, 32)
__global__ void product(const float *A, const float *B, float *C, int M, int N,
                        int K) {
  __shared__ float p[32][32], q[32][32];
  int u = threadIdx.x, v = threadIdx.y, x = blockIdx.x * 32 + u,
      y = blockIdx.y * 32 + v;
  float acc = 0;
  for (int at = 0; at < K; at += 32) {
    if (y < M && at + u < K)
      p[v][u] = A[y * K + at + u];  // second mistake: no else with 0
    if (x < N && at + v < K) q[v][u] = B[(at + v) * N + x];
    __syncthreads();
    for (int t = 0; t < 32; t++) acc += p[v][t] * q[t][u];
    __syncthreads();
  }
  if (y < M && x < N) C[y * N + x] = acc;
}

//: run FILE --size 100x77x53
//: exit 1
//: says grid's x and y are swapped
//: says store 0 instead of skipping the store
//: never Round it up
//: fix ceil(M, 32), ceil(N, 32) => ceil(N, 32), ceil(M, 32)
//: fix if (y < M && at + u < K) => p[v][u] = q[v][u] = 0; if (y < M && at + u < K)
