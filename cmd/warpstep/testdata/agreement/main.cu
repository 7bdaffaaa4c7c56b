// A whole program around the corpus: `main NAME` launches that kernel as its launch comment
// says, and exits with 1 if the result is wrong. The inputs are small integers, so sums are exact.
#include <cstring>
#include <vector>

using Floats = std::vector<float>;

Floats integers(int count, int step) {
  Floats values(count);
  for (int i = 0; i < count; i++) values[i] = i * step % 13 + 1;
  return values;
}

float *upload(const Floats &values) {
  float *array;
  cudaMalloc(&array, values.size() * sizeof(float));
  cudaMemcpy(array, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice);
  return array;
}

bool holds(const float *array, const Floats &expected) {
  Floats values(expected.size());
  return cudaMemcpy(values.data(), array, values.size() * sizeof(float), cudaMemcpyDeviceToHost) == cudaSuccess && values == expected;
}

bool solves(void (*gemm)(int, int, int, float, const float *, const float *, float, float *)) {
  const int M = 100, N = 77, K = 53;
  Floats A = integers(M * K, 3), B = integers(K * N, 5), C = integers(M * N, 7);
  float *a = upload(A), *b = upload(B), *c = upload(C);
  gemm<<<dim3((N + 15) / 16, (M + 15) / 16), dim3(16, 16)>>>(M, N, K, 2, a, b, 3, c);
  for (int i = 0; i < M * N; i++) {
    C[i] *= 3;
    for (int k = 0; k < K; k++) C[i] += 2 * A[i / N * K + k] * B[k * N + i % N];
  }
  return holds(c, C);
}

bool solves(void (*reduce)(const float *, float *, int)) {
  const int n = 1000;
  Floats values = integers(n, 3), sum(1);
  float *in = upload(values), *out = upload(sum);
  reduce<<<(n + 255) / 256, 256>>>(in, out, n);
  for (float value : values) sum[0] += value;
  return holds(out, sum);
}

// The test writes this file. It includes each kernel in a namespace, and defines solves(name).
#include "corpus.cuh"

int main(int, char **argv) { return !solves(argv[1]); }
