// Wrong sizes, elements that nothing wrote, and right programs that look like them.
// The marks are those of mistakes.cu.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>
#include <vector>

const auto UP = cudaMemcpyHostToDevice, DOWN = cudaMemcpyDeviceToHost;
#define N 256

template <class T> __global__ void twice(T *v, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) v[i] *= 2;  // want short-fill uninitialized: covers only the first 400 of its 1,024 bytes
}
__global__ void count(float *v, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) v[i] = i;
}
__global__ void unguarded(float *v, int n) {
  v[threadIdx.x] = n;  // want no-guard out-of-bounds: past the end
}
__global__ void fixed(float *v) {
  for (int i = threadIdx.x; i < N; i += 32) v[i] = 1;  // want too-few out-of-bounds: past the end
}
__global__ void matrix(float *v, int rows, int columns) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < columns && y < rows) v[y * columns + x] = 1;
}
__global__ void histogram(int *bins, int n) { atomicAdd(&bins[threadIdx.x % n], 1); }
__global__ void gather(float *out, const float *in) {
  out[threadIdx.x] = in[threadIdx.x];  // want short-grid-before uninitialized: rounds down
}
__global__ void rows(float *v, size_t pitch) { ((float *)((char *)v + blockIdx.x * pitch))[threadIdx.x] += 1; }
__global__ void typedRows(float *v, size_t pitch) { v[blockIdx.x * pitch + threadIdx.x] = 1; }
__global__ void interior(float *v, int n) {
  if (threadIdx.x > 0 && threadIdx.x < n - 1) v[threadIdx.x] = 1;
}
struct Body {
  char tag;
  double mass;
  int spare;
};
__global__ void weigh(Body *bodies, int n) {
  if (threadIdx.x < n) bodies[threadIdx.x].tag = 'a', bodies[threadIdx.x].mass = n - threadIdx.x;
}
struct Span {
  float *data;
  int n;
};
__global__ void clear(Span *span) { span->data[span->n - 1] = 0; }
__constant__ float taps[16];
__global__ void filter(float *out) { out[threadIdx.x] = taps[threadIdx.x]; }

__attribute__((noinline)) void upload(float *to, float from[N]) {
  cudaMemcpy(to, from, sizeof(from), UP);  // want array-parameter uninitialized: sizeof(from) is the size of a pointer
}
float sum(const float *v, int n) {
  float total = 0;
  for (int i = 0; i < n; i++) total += v[i];  // want short-grid uninitialized: it has 192 threads in x, and 250 are needed
  return total;
}

int main(int, char **argv) {
  auto is = [&](const char *name) { return strcmp(argv[1], name) == 0; };
  int n = N, side = 40000;
  const size_t bytes = n * sizeof(float), elements = n;
  std::vector<float> host(n, 1);
  float *h = host.data(), *d, *e, table[16] = {}, four[4] = {};
  double *wide, wideHost[N] = {};
  Body *bodies, few[8];
  int *bins;
  cudaMalloc(&d, bytes), cudaMalloc(&e, bytes), cudaMalloc(&bins, n * sizeof(int));

  float *small;
  if (is("elements")) cudaMalloc(&small, n), count<<<1, N>>>(small, n);  // want elements out-of-bounds: counts elements, not bytes
  if (is("macro")) cudaMalloc((void **)&small, N), fixed<<<1, 32>>>(small);  // want macro out-of-bounds: its 256 elements of 4 bytes need 1,024
  if (is("product")) cudaMalloc(&small, 12 * 20), matrix<<<1, dim3(32, 32)>>>(small, 12, 20);  // want product out-of-bounds: its 240 elements
  if (is("managed")) cudaMallocManaged(&small, elements), count<<<1, N>>>(small, n);  // want managed out-of-bounds: counts elements
  if (is("only-allocation")) {
    cudaMalloc(&small, n);  // want only-allocation out-of-bounds: counts elements
    cudaMemcpy(small, h, bytes, UP), twice<<<1, N>>>(small, n);
  }
  if (is("pointer")) cudaMalloc(&small, sizeof(small)), count<<<1, N>>>(small, n);  // want pointer out-of-bounds: sizeof(small) is the size of a pointer
  if (is("type")) cudaMalloc(&wide, bytes), cudaMemset(wide, 0, bytes), twice<<<1, N>>>(wide, n);  // want type out-of-bounds: wrong element type
  if (is("structs")) cudaMalloc(&bodies, 8), cudaMemcpy(bodies, few, sizeof few, UP);  // want structs out-of-bounds: its 8 elements of 24 bytes
  if (is("negative")) cudaMalloc(&small, side * side * 2), count<<<1, N>>>(small, n);  // want negative api: is negative
  if (is("zero")) side = 32768, cudaMalloc(&small, side * side * 4), cudaMemset(small, 0, 4);  // want zero api: may have overflowed
  if (is("wrapped")) side = 32769, cudaMalloc(&small, side * side * 4), matrix<<<1, dim3(4, 4)>>>(small, side, side);  // want wrapped out-of-bounds: overflowed 32 bits
  if (is("negative-copy")) cudaMemcpy(d, h, side * side * 2, UP);  // want negative-copy out-of-bounds: (size_t)
  if (is("no-guard")) cudaMalloc(&small, 256), unguarded<<<1, N>>>(small, 64);
  if (is("too-few")) cudaMalloc(&small, 64 * sizeof(float)), fixed<<<1, 32>>>(small);

  if (is("copy")) cudaMemcpy(d, h, n, UP), twice<<<1, N>>>(d, n);  // want copy uninitialized: counts elements
  if (is("vector")) cudaMemcpy(d, host.data(), sizeof(host), UP), twice<<<1, N>>>(d, n);  // want vector uninitialized: the vector object
  if (is("array-parameter")) upload(d, h), twice<<<1, N>>>(d, n);
  if (is("copy-type")) cudaMalloc(&wide, sizeof wideHost), cudaMemcpy(wide, wideHost, bytes, UP), twice<<<1, N>>>(wide, n);  // want copy-type uninitialized: wrong element type
  if (is("memset")) cudaMemset(bins, 0, n), histogram<<<1, N>>>(bins, n);  // want memset uninitialized: The memset covers only 256 of the 1,024 bytes
  if (is("memset-again")) cudaMemset(bins, 0, 1024), cudaMemset(bins, 0, 10), histogram<<<1, N>>>(bins, 10);  // want memset-again uninitialized: its 10 elements
  if (is("symbol")) cudaMemcpyToSymbol(taps, table, 16), filter<<<1, 16>>>(d);  // want symbol uninitialized: counts elements
  if (is("short-fill")) cudaMemcpy(d, h, 100 * sizeof(float), UP), twice<<<1, N>>>(d, n);
  if (is("few-taps")) cudaMemcpyToSymbol(taps, four, 16), filter<<<1, 16>>>(d);  // want few-taps pass: no note
  if (is("update")) cudaMemcpy(d, h, bytes, UP), cudaMemcpy(d, h, bytes / 4, UP), twice<<<1, N>>>(d, n);  // want update pass: no note
  if (is("quarter")) cudaMemcpy(d, h, n, UP), twice<<<1, N>>>(d, n / 4);  // want quarter pass: no note
  if (is("deep-copy")) {
    Span *span, onHost = {h, n}, patch = {d, 0};
    cudaMalloc(&span, sizeof *span), cudaMemcpy(span, &onHost, sizeof *span, UP);
    cudaMemcpy(&span->data, &patch.data, sizeof(float *), UP), clear<<<1, 1>>>(span);  // want deep-copy pass: no note
  }

  if (strncmp(argv[1], "fetch", 5) == 0) count<<<1, N>>>(d, n);
  if (is("fetch")) return cudaMemcpy(h, d, n, DOWN), h[n - 1] == 0;  // want fetch uninitialized: the host reads the rest
  if (is("fetch-pointer")) return cudaMemcpy(h, d, sizeof(d), DOWN), h[2] == 0;  // want fetch-pointer uninitialized: size of a pointer
  if (is("fetch-unused")) cudaMemcpy(h, d, n, DOWN);  // want fetch-unused pass: only 256 of the 1,024 bytes of d
  if (is("fetch-quarter")) return cudaMemcpy(h, d, n / 4 * sizeof(float), DOWN), h[n - 1] == 0;  // want fetch-quarter pass: no note
  for (int i = 0; is("fetch-parts") && i < 4; i++) cudaMemcpy(h + i * 64, d + i * 64, n, DOWN), n += h[N - 1] < 0;  // want fetch-parts pass: no note

  size_t pitch;
  float *image;
  cudaMallocPitch(&image, &pitch, 32 * sizeof(float), 8);
  if (is("pitch-in-copy")) cudaMemcpy(image, h, bytes, UP), rows<<<8, 32>>>(image, pitch);  // want pitch-in-copy api: the copy takes them to be 128 bytes apart
  if (is("pitch-in-store")) count<<<1, N>>>(image, n), cudaMemcpy2D(h, 128, image, pitch, 128, 8, DOWN);  // want pitch-in-store api: count takes them to be
  if (is("pitch-in-elements")) typedRows<<<8, 32>>>(image, pitch);  // want pitch-in-elements out-of-bounds: adds the pitch to a typed pointer
  if (is("pitch-never")) cudaMemcpy(image, h, bytes, UP), twice<<<1, N>>>(image, n), cudaMemcpy(h, image, bytes, DOWN);  // want pitch-never pass: no note
  if (is("pitch-padding")) {
    std::vector<float> padded(8 * pitch / sizeof(float));
    cudaMemset2D(image, pitch, 0, 128, 8), rows<<<8, 32>>>(image, pitch), cudaMemcpy(padded.data(), image, 8 * pitch, DOWN);
    return padded[7 * pitch / sizeof(float) + 31] != 1;  // want pitch-padding pass: no note
  }

  if (is("short-grid")) count<<<250 / 64, 64>>>(d, 250), cudaMemcpy(h, d, 250 * sizeof(float), DOWN), printf("%g\n", sum(h, 250));
  if (is("short-grid-before")) count<<<N / 96, 96>>>(d, n), gather<<<1, N>>>(e, d);
  if (is("short-rows")) matrix<<<dim3(1, 2), dim3(32, 6)>>>(d, 16, 16), cudaMemcpy(h, d, bytes, DOWN), n = h[255];  // want short-rows uninitialized: 12 threads in y, and 16 are
  if (is("one-block")) count<<<1, 64>>>(d, n), cudaMemcpy((void *)h, (void *)d, bytes, DOWN), n = h[99];  // want one-block uninitialized: its grid may be too small
  if (is("other-array")) count<<<1, N>>>(d, n), cudaMemcpy(h, e, bytes, DOWN), n = h[0];  // want other-array uninitialized: No kernel has stored to e
  if (is("border")) interior<<<1, N>>>(d, n), cudaMemcpy(h, d, bytes, DOWN), n = h[0];  // want border uninitialized: copy of d[0]
  if (is("interior")) return interior<<<1, N>>>(d, n), cudaMemcpy(h, d, bytes, DOWN), sum(h + 1, n - 2) != n - 2;  // want interior pass: 2 of the 256 elements of d
  if (strncmp(argv[1], "spare", 5) == 0) count<<<1, N>>>(d, 100), cudaMemcpy(h, d, bytes, DOWN);
  if (is("spare")) return sum(h, 100) != 4950;  // want spare pass: 156 of the 256 elements of d that nothing wrote
  if (is("spare-moved")) return std::vector<float>(host)[99] != 99 || fwrite(h, 1, bytes, tmpfile()) != bytes;  // want spare-moved pass: nothing wrote
  if (is("spare-filled")) return std::fill(h + 100, h + n, 0), sum(h, n) != 4950;  // want spare-filled pass: nothing wrote
  if (is("spare-scanned")) return sscanf("7", "%f", h + 200), h[200] != 7;  // want spare-scanned pass: nothing wrote
  if (is("spare-refetched")) return count<<<1, N>>>(d, n), cudaMemcpy(h, d, bytes, DOWN), h[200] != 200;  // want spare-refetched pass: nothing wrote
  if (is("members")) {
    cudaMalloc(&bodies, sizeof few), weigh<<<1, 8>>>(bodies, 8), cudaMemcpy(few, bodies, sizeof few, DOWN);
    std::sort(few, few + 8, [](Body a, Body b) { return a.mass < b.mass; });
    return few[0].mass != 1;  // want members pass: no note
  }
  return n == 0;
}
