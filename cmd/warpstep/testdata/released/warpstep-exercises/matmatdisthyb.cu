// Cluster, node, multicore, core. Write six functions in FP64, each building on
// those before it: from one core, by way of the cache, threads and the GPU, to
// ranks on a grid that exchange panels. Each is graded on its own. They must
// work at any size, and where rows lie further apart than they are long.
//
// To grade it: warpstep grade cluster matmatdisthyb.cu

// Each function computes C = alpha·A·B + beta·C, where A is M×K and B is K×N. The
// matrices are row-major, and lda, ldb and ldc are the distances between their rows.
#include <mpi.h>

#include <algorithm>
#include <vector>

constexpr int BLOCK = 64;        // the side of a block that stays in the CPU's cache
constexpr int TILE = 16;         // and of one in shared memory
constexpr int GPU_PERCENT = 75;  // of C's columns

// One core.
void matmatikj(int M, int N, int K, double alpha, const double *A, int lda, const double *B,
               int ldb, double beta, double *C, int ldc) {
  // TODO: scale each row of C by beta, then add to it, with the loops in the order i, k, j.
}

// One core and its cache.
void matmatblock(int M, int N, int K, double alpha, const double *A, int lda, const double *B,
                 int ldb, double beta, double *C, int ldc) {
  // TODO: call matmatikj on blocks of at most BLOCK×BLOCK. How often may beta be applied?
}

// All cores.
void matmatthread(int M, int N, int K, double alpha, const double *A, int lda, const double *B,
                  int ldb, double beta, double *C, int ldc) {
  // TODO: share the blocks of C among OpenMP's threads, and call matmatblock on each.
}

// The GPU.
// launch: grid(ceil(N, TILE), ceil(M, TILE)) block(TILE, TILE) shared(0)
__global__ void kernel2(int M, int N, int K, double alpha, const double *A, int lda,
                        const double *B, int ldb, double beta, double *C, int ldc) {
  // TODO: multiply from tiles in shared memory.
}

// One node.
void matmatgpu3(int M, int N, int K, double alpha, const double *A, int lda, const double *B,
                int ldb, double beta, double *C, int ldc) {
  // TODO: give GPU_PERCENT of C's columns to kernel2, and meanwhile the rest to matmatthread.
  // A rank's block may be empty.
}

// cut is where a piece starts, when n things are cut into nearly equal pieces.
static int cut(int n, int pieces, int piece) { return (long long)n * piece / pieces; }

// The cluster. M, N and K are those of the whole product, but A, B and C are only
// this rank's blocks: each matrix is cut into as many rows and columns as the grid has.
// To run it on a real MPI: warpstep run --ranks 4 main.cu
void matmatdist(MPI_Comm grid, int M, int N, int K, double alpha, const double *A, int lda,
                const double *B, int ldb, double beta, double *C, int ldc) {
  int sides[2], periods[2], place[2];
  MPI_Cart_get(grid, 2, sides, periods, place);
  int rows = sides[0], columns = sides[1], row = place[0], column = place[1];
  int m = cut(M, rows, row + 1) - cut(M, rows, row);
  int n = cut(N, columns, column + 1) - cut(N, columns, column);

  // This rank's block of C is m×n. Its block of A has the columns from cut(K, columns, column),
  // and its block of B has the rows from cut(K, rows, row).
  // TODO: send panels of A along the grid's rows and panels of B down its columns, and
  // add each pair's product to C with matmatgpu3.
}
