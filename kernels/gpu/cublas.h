// The part of cuBLAS that we use. A test compiles these lists against NVIDIA's headers.
#pragma once
#include <stddef.h>

#define CUBLAS_CONSTANTS(X) \
  X(CUBLAS_STATUS_SUCCESS, 0) \
  X(CUBLAS_STATUS_ALLOC_FAILED, 3) \
  X(CUBLAS_OP_N, 0) \
  X(CUBLAS_GEMM_DEFAULT, -1) \
  X(CUBLAS_COMPUTE_32F, 68) \
  X(CUBLAS_COMPUTE_64F, 70) \
  X(CUDA_R_32F, 0) \
  X(CUDA_R_64F, 1) \
  X(CUDA_R_16F, 2) \
  X(CUDA_R_16BF, 14) \
  X(MAJOR_VERSION, 0) \
  X(MINOR_VERSION, 1)

#define CUBLAS_XT_GEMM(X, name, T) \
  X(name, (cublasXtHandle_t handle, cublasOperation_t opA, cublasOperation_t opB, size_t m, size_t n, size_t k, \
           const T *alpha, const T *A, size_t lda, const T *B, size_t ldb, const T *beta, T *C, size_t ldc), \
    (handle, opA, opB, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc))

#define CUBLAS_FUNCTIONS(X) \
  X(cublasXtCreate, (cublasXtHandle_t *handle), (handle)) \
  X(cublasXtDestroy, (cublasXtHandle_t handle), (handle)) \
  X(cublasXtDeviceSelect, (cublasXtHandle_t handle, int count, int *devices), (handle, count, devices)) \
  X(cublasXtSetBlockDim, (cublasXtHandle_t handle, int side), (handle, side)) \
  CUBLAS_XT_GEMM(X, cublasXtSgemm, float) \
  CUBLAS_XT_GEMM(X, cublasXtDgemm, double) \
  X(cublasCreate_v2, (cublasHandle_t *handle), (handle)) \
  X(cublasDestroy_v2, (cublasHandle_t handle), (handle)) \
  X(cublasGetProperty, (libraryPropertyType which, int *value), (which, value)) \
  X(cublasGemmEx, (cublasHandle_t handle, cublasOperation_t opA, cublasOperation_t opB, int m, int n, int k, \
                   const void *alpha, const void *A, cudaDataType typeA, int lda, const void *B, cudaDataType typeB, int ldb, \
                   const void *beta, void *C, cudaDataType typeC, int ldc, cublasComputeType_t sums, cublasGemmAlgo_t algorithm), \
    (handle, opA, opB, m, n, k, alpha, A, typeA, lda, B, typeB, ldb, beta, C, typeC, ldc, sums, algorithm))

#ifndef CUBLAS_VER_MAJOR
typedef int cublasStatus_t, cublasOperation_t, cublasComputeType_t, cublasGemmAlgo_t, cudaDataType, libraryPropertyType;
typedef struct cublasContext *cublasHandle_t;
typedef struct cublasXtContext *cublasXtHandle_t;

#define CUBLAS_ENUMERATE(name, value) name = value,
enum { CUBLAS_CONSTANTS(CUBLAS_ENUMERATE) };
#endif

#define CUBLAS_DECLARE(name, parameters, arguments) cublasStatus_t call_##name parameters;
CUBLAS_FUNCTIONS(CUBLAS_DECLARE)

// Returns the first symbol that the library lacks, or NULL.
const char *bind_cublas(void *library);

// Queues a row-major product. The matrices are addresses on the GPU.
cublasStatus_t queue_gemm(cublasHandle_t handle, int M, int N, int K, double alpha, unsigned long long A,
                          unsigned long long B, cudaDataType input, double beta, unsigned long long C);

// Computes a row-major product whose matrices are in host memory.
cublasStatus_t host_gemm(cublasXtHandle_t handle, cudaDataType input, size_t M, size_t N, size_t K, double alpha, const void *A,
                         size_t lda, const void *B, size_t ldb, double beta, void *C, size_t ldc);
