// Waits between streams, one case for each argument. The marks are those of mistakes.cu.
#include <cublas_v2.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

__global__ void twice(float *out, const float *in, int first) { out[first + threadIdx.x] = 2 * in[first + threadIdx.x]; }

int main(int, char **argv) {
  auto is = [&](const char *name) { return strcmp(argv[1], name) == 0; };
  const auto UP = cudaMemcpyHostToDevice, DOWN = cudaMemcpyDeviceToHost;
  float *host, *a, *b, *c, one = 1;
  cudaMallocHost(&host, 256), cudaMalloc(&a, 256), cudaMalloc(&b, 256), cudaMalloc(&c, 256);
  cudaStream_t first, second, apart;
  cudaStreamCreate(&first), cudaStreamCreate(&second), cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
  cudaEvent_t done;
  cudaEventCreate(&done);
  cublasHandle_t blas;
  cublasCreate(&blas), cublasSetStream(blas, second);

  if (is("chunks")) {  // both kernels are given the whole of each array
    for (int chunk = 0; chunk < 4; chunk++) {
      cudaStream_t s = chunk % 2 ? first : second;
      cudaMemcpyAsync(a + 16 * chunk, host + 16 * chunk, 64, UP, s);
      twice<<<1, 16, 0, s>>>(b, a, 16 * chunk);
      twice<<<1, 16, 0, s>>>(c, b, 16 * chunk);
      cudaMemcpyAsync(host + 16 * chunk, c + 16 * chunk, 64, DOWN, s);
    }
    return cudaDeviceSynchronize();  // want chunks pass: no note
  }

  cudaMemcpyAsync(a, host, 256, UP, first);
  if (is("upload")) twice<<<1, 64, 0, second>>>(b, a, 0);  // want upload race: twice reads a, and nothing makes it wait for the copy on line 32
  if (is("overlap")) cudaMemsetAsync(a + 60, 0, 16, second);  // want overlap race: the memset writes a
  if (is("blas")) cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, &one, a, 8, a, 8, &one, c, 8);  // want blas race: cuBLAS reads a
  if (is("early")) cudaEventRecord(done, first), cudaStreamWaitEvent(second, done);
  if (is("upload") || is("overlap") || is("blas")) return 0;

  twice<<<1, 64, 0, first>>>(b, a, 0);
  if (is("kernels")) twice<<<1, 64, 0, second>>>(c, b, 0);  // want kernels race: twice reads b
  if (is("early")) cudaMemcpyAsync(host, b, 256, DOWN, second);  // want early race: the copy reads b
  if (is("apart")) twice<<<1, 64, 0, apart>>>(c, b, 0);  // want apart race: which writes b in another stream
  if (is("same-output")) cudaMemsetAsync(c, 0, 256, second), twice<<<1, 8, 0, second>>>(b, c, 56);  // want same-output race: Both touch b[56]
  if (is("wrong-stream")) cudaStreamSynchronize(second), host[1] = 0;  // want wrong-stream race: The host writes host[1], but has not waited for the copy
  if (is("allocates")) cudaMalloc(&c, 4), memset(host, 0, 256);  // want allocates race: The host writes host[0]

  timeval now;
  if (is("event")) cudaEventRecord(done, first), cudaStreamWaitEvent(second, done), twice<<<1, 64, 0, second>>>(c, b, 0);  // want event pass: no note
  if (is("clock")) clock();  // want clock pass: reads the clock while twice
  if (is("time-of-day")) gettimeofday(&now, nullptr);  // want time-of-day pass: reads the clock while twice
  if (is("timed")) cudaStreamSynchronize(first), clock();  // want timed pass: no note
  if (is("asks-again")) {
    cudaEventRecord(done, first);
    if (cudaEventElapsedTime(&one, done, done) == cudaErrorNotReady) cudaEventSynchronize(done);
    return cudaEventElapsedTime(&one, done, done) || cudaGetLastError();  // want asks-again pass: no note
  }
}
