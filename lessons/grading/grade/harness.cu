// Calls a submission's host function on the problem that the arguments give.
// Each word that starts with a dollar sign is filled in by the grader.
#include <stdlib.h>
#include <string.h>
#include <cuda_runtime.h>
#if $RANKS
#include <mpi.h>
static MPI_Comm warpstep_grid;
#endif

static void warpstep_call(int, int, int, double, void *, void *, double, void *, int, int, int);

int main(int, char **args) {
  int M = atoi(args[1]), N = atoi(args[2]), K = atoi(args[3]);
  size_t bytes[] = {size_t($INPUT_BYTES) * M * K, size_t($INPUT_BYTES) * K * N, sizeof($OUTPUT) * M * N};

  // The grader knows these by their names, and has already filled them.
  void *A, *B, *C;
  cudaMalloc(&A, bytes[0]);
  cudaMalloc(&B, bytes[1]);
  cudaMalloc(&C, bytes[2]);

  // Without ranks, the grid has one place, and a block is a whole matrix.
  int sides[] = {1, 1}, place[] = {0, 0};
#if $RANKS
  int ranks, periods[] = {1, 1};
  sides[0] = sides[1] = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 2, sides);
  MPI_Cart_create(MPI_COMM_WORLD, 2, sides, periods, 0, &warpstep_grid);
  MPI_Cart_get(warpstep_grid, 2, sides, periods, place);
#endif
  struct Block {
    char *onDevice;
    size_t element, allRows, allColumns, rows, columns, ld;
    char *given;
  } blocks[] = {{(char *)A, $INPUT_BYTES, size_t(M), size_t(K)}, {(char *)B, $INPUT_BYTES, size_t(K), size_t(N)},
                {(char *)C, sizeof($OUTPUT), size_t(M), size_t(N)}};
  const char notANumber = -1;  // in every byte, for every type
  for (int i = 0; i < 3; i++) {
    Block &b = blocks[i];
    size_t top = b.allRows * place[0] / sides[0], left = b.allColumns * place[1] / sides[1];
    b.rows = b.allRows * (place[0] + 1) / sides[0] - top, b.columns = b.allColumns * (place[1] + 1) / sides[1] - left;
    b.ld = b.columns + (i + 1) * atoi(args[6]);
    b.given = b.onDevice += (top * b.allColumns + left) * b.element;
    if (!$ON_HOST) continue;
    b.given = (char *)memset(malloc(b.rows * b.ld * b.element), notANumber, b.rows * b.ld * b.element);
    cudaMemcpy2D(b.given, b.ld * b.element, b.onDevice, b.allColumns * b.element, b.columns * b.element, b.rows, cudaMemcpyDeviceToHost);
  }

  warpstep_call(M, N, K, atof(args[4]), blocks[0].given, blocks[1].given, atof(args[5]), blocks[2].given, blocks[0].ld, blocks[1].ld, blocks[2].ld);

  bool strayed = false;
  for (int i = 0; $ON_HOST && i < 3; i++) {
    Block &b = blocks[i];
    cudaMemcpy2D(b.onDevice, b.allColumns * b.element, b.given, b.ld * b.element, b.columns * b.element, b.rows, cudaMemcpyHostToDevice);
    for (size_t row = 0; row < b.rows; row++)
      for (size_t at = b.columns * b.element; at < b.ld * b.element; at++) strayed |= b.given[row * b.ld * b.element + at] != notANumber;
  }
  return cudaDeviceSynchronize() ? EXIT_FAILURE : strayed ? $STRAYED : EXIT_SUCCESS;
}

// The submission comes last, so that its macros change nothing above.
#define main warpstep_unused_main
#include "$FILE"

static void warpstep_call(int warpstep_M, int warpstep_N, int warpstep_K, double warpstep_alpha,
                          void *warpstep_a, void *warpstep_b, double warpstep_beta, void *warpstep_c,
                          int warpstep_lda, int warpstep_ldb, int warpstep_ldc) {
  $INPUT *warpstep_A = ($INPUT *)warpstep_a, *warpstep_B = ($INPUT *)warpstep_b;
  $OUTPUT *warpstep_C = ($OUTPUT *)warpstep_c;
  $CALL;
}
