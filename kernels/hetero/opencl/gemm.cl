// The first three kernels again. A work-item is a thread, a work-group is a
// block, and local memory is shared memory. The host defines real and TILE.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define GEMM(name)                                                           \
  __kernel __attribute__((reqd_work_group_size(TILE, TILE, 1))) void name(   \
      int M, int N, int K, real alpha, __global const real *A, int lda,      \
      __global const real *B, int ldb, real beta, __global real *C, int ldc)

// When beta is 0, C may hold anything, even NaN, and must not be read.
void update(__global real *c, real alpha, real sum, real beta) {
  *c = alpha * sum + (beta == 0 ? 0 : beta * *c);
}

real dot_product(int K, __global const real *a, __global const real *b, int ldb) {
  real sum = 0;
  for (int k = 0; k < K; k++) sum += a[k] * b[k * ldb];
  return sum;
}

// get_global_id(0) is blockIdx.x * blockDim.x + threadIdx.x. Neighbours differ
// in it, so here they walk down a column of C.
GEMM(naive) {
  int row = get_global_id(0), col = get_global_id(1);
  if (row < M && col < N)
    update(&C[row * ldc + col], alpha, dot_product(K, &A[row * lda], &B[col], ldb), beta);
}

GEMM(coalesced) {
  int row = get_global_id(1), col = get_global_id(0);
  if (row < M && col < N)
    update(&C[row * ldc + col], alpha, dot_product(K, &A[row * lda], &B[col], ldb), beta);
}

GEMM(tiled) {
  __local real As[TILE][TILE], Bs[TILE][TILE];
  int r = get_local_id(1), c = get_local_id(0);  // threadIdx.y and x
  int row = get_global_id(1), col = get_global_id(0);

  real sum = 0;
  for (int k0 = 0; k0 < K; k0 += TILE) {
    // Past an edge the tiles hold zeros, which add nothing to the sum.
    As[r][c] = row < M && k0 + c < K ? A[row * lda + k0 + c] : 0;
    Bs[r][c] = k0 + r < K && col < N ? B[(k0 + r) * ldb + col] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);  // __syncthreads()

    for (int k = 0; k < TILE; k++) sum += As[r][k] * Bs[k][c];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < M && col < N) update(&C[row * ldc + col], alpha, sum, beta);
}
