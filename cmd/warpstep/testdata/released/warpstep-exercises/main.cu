// Runs matmatdist on a real MPI, and checks each rank's block of the result:
//
//   warpstep run --ranks 4 main.cu -- M N K
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include <vector>

#include "matmatdisthyb.cu"

namespace driver {

// Elements are small whole numbers, so the result is exact in any order of adding.
double element(unsigned matrix, unsigned row, unsigned column) {
  unsigned mixed = (row * 40503 + column * 9973 + matrix) * 2654435761u;
  return int((mixed ^ mixed >> 15) * 2246822519u >> 28) - 8;
}

// Block is this rank's part of a matrix. NaN fills the gaps between its rows.
struct Block {
  int top, left, rows, columns, ld;
  std::vector<double> data;

  Block(int matrix, long long allRows, long long allColumns, const int *sides, const int *place) {
    top = allRows * place[0] / sides[0], rows = allRows * (place[0] + 1) / sides[0] - top;
    left = allColumns * place[1] / sides[1], columns = allColumns * (place[1] + 1) / sides[1] - left;
    ld = columns + 3 + matrix;
    data.assign(rows * ld, NAN);
    for (int i = 0; i < rows; i++)
      for (int j = 0; j < columns; j++) data[i * ld + j] = element(matrix, top + i, left + j);
  }
};

long long countWrong(const Block &C, int K, double alpha, double beta) {
  long long wrong = 0;
  for (int i = 0; i < C.rows; i++)
    for (int j = 0; j < C.ld; j++) {
      double sum = 0, got = C.data[i * C.ld + j];
      for (int k = 0; k < K; k++) sum += element(0, C.top + i, k) * element(1, k, C.left + j);
      wrong += j < C.columns ? got != alpha * sum + beta * element(2, C.top + i, C.left + j) : !isnan(got);
    }
  return wrong;
}

}  // namespace driver

int main(int argc, char **argv) {
  int provided, rank, ranks;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int M = 211, N = 157, K = 131;
  if (argc == 4) M = atoi(argv[1]), N = atoi(argv[2]), K = atoi(argv[3]);
  if ((argc != 1 && argc != 4) || M < 1 || N < 1 || K < 1) {
    if (rank == 0) fputs("The arguments are M, N and K, each 1 or more.\n", stderr);
    MPI_Finalize();
    return 2;
  }

  int sides[2] = {0, 0}, periods[2] = {1, 1}, place[2];
  MPI_Comm grid;
  MPI_Dims_create(ranks, 2, sides);
  MPI_Cart_create(MPI_COMM_WORLD, 2, sides, periods, 0, &grid);
  MPI_Cart_coords(grid, rank, 2, place);

  const double alpha = 0.5, beta = -1.5;
  driver::Block A(0, M, K, sides, place), B(1, K, N, sides, place), C(2, M, N, sides, place);
  matmatdist(grid, M, N, K, alpha, A.data.data(), A.ld, B.data.data(), B.ld, beta, C.data.data(), C.ld);

  long long wrongHere = driver::countWrong(C, K, alpha, beta), wrong = 0;
  MPI_Reduce(&wrongHere, &wrong, 1, MPI_LONG_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%dx%dx%d on a grid of %dx%d: %lld wrong elements\n", M, N, K, sides[0], sides[1], wrong);
  MPI_Finalize();
  return wrong != 0;
}
