// Passes each rank's number round a ring. The argument names a mistake to make, or is "timed".
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__global__ void fill(int *out, int value) { out[threadIdx.x] = value; }  // stray

__global__ void iterate(int *out) {
  for (int i = 0; i < 200000; i++) *out = *out * *out + i;
}

int main(int argc, char **argv) {
  auto makes = [&](const char *mistake) { return argc > 1 && !strcmp(argv[1], mistake); };
  printf("pid %d\npid %d\n", getpid(), getppid()), fflush(stdout);
  if (makes("early") && strcmp(getenv("PMI_RANK") ?: getenv("OMPI_COMM_WORLD_RANK"), "1") == 0) abort();  // early
  int rank, ranks, got, *numbers;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  cudaMalloc(&numbers, 8 * sizeof(int));
  fill<<<1, makes("stray") && rank > 0 ? 8 + rank : 8>>>(numbers, rank);
  cudaMemcpy(&got, numbers, sizeof got, cudaMemcpyDeviceToHost);
  if (rank == 1) {
    if (makes("crash")) *(volatile int *)numbers = 0;  // crash
    if (makes("abort")) MPI_Abort(MPI_COMM_WORLD, 7);  // abort
    if (makes("misuse")) MPI_Send(&got, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);  // misuse
    if (makes("exit")) return 0;
    if (makes("killed")) raise(SIGKILL);
    if (makes("lost")) kill(getppid(), SIGKILL);
    for (volatile bool spin = makes("spin") || makes("lost"); spin;) pause();
  }
  for (int i = 0; makes("timed") && i < 3; i++) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (rank == 1) iterate<<<1, 1>>>(numbers), cudaDeviceSynchronize();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) printf("waited %f ms\n", (MPI_Wtime() - start) * 1000);
  }
  int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
  if (makes("deadlock")) MPI_Recv(&got, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // deadlock
  MPI_Sendrecv_replace(&got, 1, MPI_INT, next, 0, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // spin

  MPI_Comm reversed;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  double pair[2] = {};
  MPI_Bcast(pair, 2, MPI_DOUBLE, 0, reversed);
  printf("rank %d got %d\n", rank, got);
  MPI_Finalize();
  return makes("status") && rank == 2 ? 5 : 0;
}
