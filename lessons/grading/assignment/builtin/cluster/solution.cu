// Each function computes C = alpha·A·B + beta·C, where A is M×K and B is K×N. The
// matrices are row-major, and lda, ldb and ldc are the distances between their rows.
#include <mpi.h>

#include <algorithm>
#include <vector>

constexpr int BLOCK = 64;        // the side of a block that stays in the CPU's cache
constexpr int TILE = 16;         // and of one in shared memory
constexpr int GPU_PERCENT = 75;  // of C's columns

// One core. The inner loop walks along rows of B and C.
void matmatikj(int M, int N, int K, double alpha, const double *A, int lda, const double *B,
               int ldb, double beta, double *C, int ldc) {
  for (int i = 0; i < M; i++) {
    for (int j = 0; j < N; j++) C[i * ldc + j] *= beta;
    for (int k = 0; k < K; k++) {
      double a = alpha * A[i * lda + k];
      for (int j = 0; j < N; j++) C[i * ldc + j] += a * B[k * ldb + j];
    }
  }
}

// One core and its cache. A block keeps the leading dimension of its whole matrix.
void matmatblock(int M, int N, int K, double alpha, const double *A, int lda, const double *B,
                 int ldb, double beta, double *C, int ldc) {
  for (int i = 0; i < M; i += BLOCK)
    for (int j = 0; j < N; j += BLOCK)
      for (int k = 0; k < K; k += BLOCK)
        matmatikj(std::min(BLOCK, M - i), std::min(BLOCK, N - j), std::min(BLOCK, K - k), alpha,
                  A + i * lda + k, lda, B + k * ldb + j, ldb, k == 0 ? beta : 1, C + i * ldc + j, ldc);
}

// All cores. No two threads share a block of C, so none waits for another.
void matmatthread(int M, int N, int K, double alpha, const double *A, int lda, const double *B,
                  int ldb, double beta, double *C, int ldc) {
#pragma omp parallel for collapse(2)
  for (int i = 0; i < M; i += BLOCK)
    for (int j = 0; j < N; j += BLOCK)
      matmatblock(std::min(BLOCK, M - i), std::min(BLOCK, N - j), K, alpha, A + i * lda, lda,
                  B + j, ldb, beta, C + i * ldc + j, ldc);
}

// The GPU.
// launch: grid(ceil(N, TILE), ceil(M, TILE)) block(TILE, TILE) shared(0)
__global__ void kernel2(int M, int N, int K, double alpha, const double *A, int lda,
                        const double *B, int ldb, double beta, double *C, int ldc) {
  __shared__ double As[TILE][TILE], Bs[TILE][TILE];
  int r = threadIdx.y, c = threadIdx.x;
  int row = blockIdx.y * TILE + r, col = blockIdx.x * TILE + c;

  double sum = 0;
  for (int k0 = 0; k0 < K; k0 += TILE) {
    As[r][c] = row < M && k0 + c < K ? A[row * lda + k0 + c] : 0;
    Bs[r][c] = k0 + r < K && col < N ? B[(k0 + r) * ldb + col] : 0;
    __syncthreads();  // the tiles are whole
    for (int k = 0; k < TILE; k++) sum += As[r][k] * Bs[k][c];
    __syncthreads();  // nobody still reads them
  }
  if (row < M && col < N) C[row * ldc + col] = alpha * sum + beta * C[row * ldc + col];
}

// upload copies a matrix to the device, without the gaps between its rows.
static double *upload(const double *from, int ld, int rows, int columns) {
  double *copy;
  size_t rowBytes = columns * sizeof(double);
  cudaMalloc(&copy, rows * rowBytes);
  cudaMemcpy2D(copy, rowBytes, from, ld * sizeof(double), rowBytes, rows, cudaMemcpyHostToDevice);
  return copy;
}

// One node. The GPU takes the first n columns of C, and the cores take the rest.
void matmatgpu3(int M, int N, int K, double alpha, const double *A, int lda, const double *B,
                int ldb, double beta, double *C, int ldc) {
  if (M == 0 || N == 0) return;  // a rank's block may be empty
  int n = (N * GPU_PERCENT + 99) / 100;
  double *dA = upload(A, lda, M, K), *dB = upload(B, ldb, K, n), *dC = upload(C, ldc, M, n);
  dim3 grid((n + TILE - 1) / TILE, (M + TILE - 1) / TILE), block(TILE, TILE);
  kernel2<<<grid, block>>>(M, n, K, alpha, dA, K, dB, n, beta, dC, n);

  // A launch returns at once, so this runs meanwhile.
  matmatthread(M, N - n, K, alpha, A, lda, B + n, ldb, beta, C + n, ldc);

  size_t rowBytes = n * sizeof(double);
  cudaMemcpy2D(C, ldc * sizeof(double), dC, rowBytes, rowBytes, M, cudaMemcpyDeviceToHost);
  cudaFree(dA), cudaFree(dB), cudaFree(dC);
}

// cut is where a piece starts, when n things are cut into nearly equal pieces.
static int cut(int n, int pieces, int piece) { return (long long)n * piece / pieces; }

// The cluster. M, N and K are those of the whole product, but A, B and C are only
// this rank's blocks: each matrix is cut into as many rows and columns as the grid has.
void matmatdist(MPI_Comm grid, int M, int N, int K, double alpha, const double *A, int lda,
                const double *B, int ldb, double beta, double *C, int ldc) {
  int sides[2], periods[2], place[2];
  MPI_Cart_get(grid, 2, sides, periods, place);
  int rows = sides[0], columns = sides[1], row = place[0], column = place[1];
  int m = cut(M, rows, row + 1) - cut(M, rows, row);
  int n = cut(N, columns, column + 1) - cut(N, columns, column);

  MPI_Comm myRow, myColumn;
  int alongRow[2] = {0, 1}, alongColumn[2] = {1, 0};
  MPI_Cart_sub(grid, alongRow, &myRow);
  MPI_Cart_sub(grid, alongColumn, &myColumn);

  // K is cut one way for A and another for B. A panel ends where either owner changes.
  for (int k = 0, ownerA = 0, ownerB = 0, depth; k < K; k += depth) {
    while (cut(K, columns, ownerA + 1) <= k) ownerA++;
    while (cut(K, rows, ownerB + 1) <= k) ownerB++;
    depth = std::min(cut(K, columns, ownerA + 1), cut(K, rows, ownerB + 1)) - k;

    std::vector<double> panelA(m * depth), panelB(depth * n);
    if (column == ownerA)
      for (int i = 0; i < m; i++)
        std::copy_n(A + i * lda + k - cut(K, columns, column), depth, panelA.data() + i * depth);
    if (row == ownerB)
      for (int i = 0; i < depth; i++)
        std::copy_n(B + (k - cut(K, rows, row) + i) * ldb, n, panelB.data() + i * n);
    MPI_Bcast(panelA.data(), m * depth, MPI_DOUBLE, ownerA, myRow);
    MPI_Bcast(panelB.data(), depth * n, MPI_DOUBLE, ownerB, myColumn);

    matmatgpu3(m, n, depth, alpha, panelA.data(), depth, panelB.data(), n, k == 0 ? beta : 1, C, ldc);
  }
  MPI_Comm_free(&myRow), MPI_Comm_free(&myColumn);
}
