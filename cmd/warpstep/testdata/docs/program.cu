#include <mpi.h>

__global__ void nothing() {}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  nothing<<<1, 1>>>();
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
