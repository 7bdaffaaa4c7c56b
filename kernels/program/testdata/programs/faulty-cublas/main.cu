// cuBLAS at its edges: empty sums, bad strides and types that it does not offer.
#include <cublas_v2.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <initializer_list>

// cuBLAS also prints a complaint of its own, where warpstep gives a finding.
template <class Call>
void quietly(const char *text, Call call) {
  fflush(stdout);
  int out = dup(1), null = open("/dev/null", O_WRONLY);
  dup2(null, 1);
  cublasStatus_t status = call();
  fflush(stdout), dup2(out, 1), close(out), close(null);
  printf("%s: %s\n", text, cublasGetStatusName(status));
}
#define BLAS(call) quietly(#call, [&] { return call; })

int main() {
  int host[64];
  cublasHandle_t h;
  float one = 1, zero = 0, two = 2, *A, *C, values[4] = {1, 2, 3, 4};
  cudaMalloc(&A, 16), cudaMalloc(&C, 16), cublasCreate(&h);
  auto show = [&] { float v[4]; cudaMemcpy(v, C, 16, cudaMemcpyDeviceToHost); printf("%g %g %g %g\n", v[0], v[1], v[2], v[3]); };
  const cublasOperation_t N = CUBLAS_OP_N;
  BLAS(cublasSetVector(4, 4, values, 1, A, 1));
  BLAS(cublasSetMatrix(2, 2, 4, values, 2, C, 2));
  BLAS(cublasSgemm(h, N, N, 2, 2, 0, &one, A, 2, A, 1, &two, C, 2)); show();
  BLAS(cublasSgemm(h, N, N, 2, 2, 0, &one, nullptr, 2, nullptr, 1, &two, C, 2)); show();
  BLAS(cublasSgemm(h, N, N, 2, 2, 0, &one, A, 2, A, 0, &two, C, 2)); show();
  BLAS(cublasSgemm(h, N, N, 0, 2, 2, &one, A, 1, A, 2, &two, C, 1));
  BLAS(cublasSgemm(h, N, N, 0, 2, 2, &one, A, 1, A, 1, &two, C, 1));
  BLAS(cublasSgemm(h, N, N, -1, 2, 2, &one, A, 2, A, 2, &two, C, 2));
  BLAS(cublasSgemm(h, N, N, 2, 2, 2, &one, A, 1, A, 2, &two, C, 2));
  BLAS(cublasSgemm(h, N, N, 2, 2, 2, nullptr, A, 2, A, 2, &two, C, 2));
  BLAS(cublasSgemm(h, cublasOperation_t(9), N, 2, 2, 2, &one, A, 2, A, 2, &two, C, 2));
  BLAS(cublasSgemm(nullptr, N, N, 2, 2, 2, &one, A, 2, A, 2, &two, C, 2));
  cudaMemset(C, 255, 16);
  BLAS(cublasSgemm(h, CUBLAS_OP_C, N, 2, 2, 2, &one, A, 2, A, 2, &zero, C, 2)); show();
  cudaMemset(A, 255, 16);
  BLAS(cublasSgemm(h, N, N, 2, 2, 2, &zero, A, 2, A, 2, &two, C, 2)); show();
  BLAS(cublasGemmEx(h, N, N, 1, 1, 1, &one, A, CUDA_R_32F, 1, A, CUDA_R_16F, 1, &one, C, CUDA_R_32F, 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  BLAS(cublasGemmEx(h, N, N, 1, 1, 1, values, A, CUDA_R_32F, 1, A, CUDA_R_32F, 1, values, C, CUDA_R_32F, 1, CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT));
  BLAS(cublasGemmEx(h, N, N, 1, 1, 1, &one, A, CUDA_R_16F, 1, A, CUDA_R_16F, 1, &one, C, CUDA_R_32F, 1, CUBLAS_COMPUTE_16F, CUBLAS_GEMM_DEFAULT));
  BLAS(cublasSetMatrix(-1, 2, 4, values, 2, C, 2));
  BLAS(cublasSetMatrix(0, 2, 4, values, 2, C, 2));
  BLAS(cublasSetMatrix(2, 2, 0, values, 2, C, 2));
  BLAS(cublasSetMatrix(2, 2, 4, values, 0, C, 2));
  BLAS(cublasSetMatrix(2, 2, 4, values, 1, C, 2));
  BLAS(cublasSetVector(4, 4, values, 0, C, 1));
  BLAS(cublasGetVector(8, 4, C, 1, host, 1));
  BLAS(cublasSetStream(nullptr, 0));
  BLAS(cublasSetMathMode(nullptr, CUBLAS_DEFAULT_MATH));
  BLAS(cublasDestroy(nullptr));
  BLAS(cublasCreate(nullptr));
  for (int s : {0, 1, 3, 7, 8, 11, 13, 14, 15, 16, 99}) printf("%d %s: %s\n", s, cublasGetStatusName(cublasStatus_t(s)), cublasGetStatusString(cublasStatus_t(s)));
}
