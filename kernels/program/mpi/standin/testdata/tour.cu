// Prints what the stand-in's calls give on six ranks.
#include <mpi.h>
#include <stdio.h>

#include <string>
#include <vector>

static int rank;

static void show(const char *what, const std::vector<int> &values) {
  std::string line = std::to_string(rank) + " " + what;
  for (int value : values) line += " " + (value == MPI_PROC_NULL ? "nobody" : std::to_string(value));
  fputs((line + "\n").c_str(), stdout), fflush(stdout);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int sides[2] = {}, periods[2] = {1, 0}, place[2], up, down, left, right, wrapped;
  MPI_Comm grid, copy, column, some;
  MPI_Dims_create(6, 2, sides);
  MPI_Cart_create(MPI_COMM_WORLD, 2, sides, periods, 0, &grid);
  MPI_Comm_dup(grid, &copy);
  MPI_Cart_get(copy, 2, sides, periods, place);
  MPI_Cart_shift(grid, 0, -2, &up, &down), MPI_Cart_shift(grid, 1, 1, &left, &right);
  int above[2] = {place[0] - 1, place[1]};
  MPI_Cart_rank(grid, above, &wrapped);
  show("grid", {sides[0], sides[1], place[0], place[1], up, down, left, right, wrapped});

  for (int ranks : {1, 7, 12, 20, 28, 64}) {
    std::vector<int> cube(3), slab = {0, 1, 0};
    MPI_Dims_create(ranks, 3, cube.data()), MPI_Dims_create(ranks, 3, slab.data());
    show("cube", cube), show("slab", slab);
  }

  std::vector<int> data(12), got(12);
  for (int i = 0; i < 12; i++) data[i] = 100 * rank + i;
  MPI_Status status;
  MPI_Sendrecv(data.data(), 3, MPI_INT, right, 1, got.data(), 5, MPI_INT, left, 1, grid, MPI_STATUS_IGNORE);
  show("sendrecv", got);
  MPI_Sendrecv_replace(got.data(), 2, MPI_INT, down, rank, MPI_ANY_SOURCE, MPI_ANY_TAG, grid, &status);
  show("replace", {got[0], got[1], status.MPI_SOURCE, status.MPI_TAG});

  MPI_Recv(got.data(), 1, MPI_INT, MPI_PROC_NULL, 1, grid, &status);
  show("from nobody", {status.MPI_SOURCE, status.MPI_TAG == MPI_ANY_TAG});
  MPI_Request requests[2] = {MPI_REQUEST_NULL};
  MPI_Wait(requests, &status);
  show("no request", {status.MPI_SOURCE == MPI_ANY_SOURCE, status.MPI_TAG == MPI_ANY_TAG});
  MPI_Irecv(&got[0], 1, MPI_INT, up, 2, copy, &requests[0]), MPI_Irecv(&got[1], 1, MPI_INT, up, 2, copy, &requests[1]);
  MPI_Send(&data[5], 1, MPI_INT, down, 2, copy), MPI_Send(&data[6], 1, MPI_INT, down, 2, copy);
  MPI_Wait(&requests[1], MPI_STATUS_IGNORE), MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  show("order", got);

  int kept[2] = {1, 0};
  MPI_Datatype pair, strided;
  MPI_Cart_sub(grid, kept, &column);
  MPI_Type_contiguous(2, MPI_INT, &pair), MPI_Type_vector(2, 1, 2, pair, &strided);
  MPI_Type_commit(&pair), MPI_Type_commit(&strided);
  MPI_Bcast(data.data(), 2, strided, 2, column);
  show("bcast", data);
  MPI_Ibcast(data.data(), 3, MPI_INT, 1, grid, requests), MPI_Wait(requests, MPI_STATUS_IGNORE);
  show("ibcast", data);
  MPI_Allgather(&data[8], 2, MPI_INT, got.data(), 1, pair, grid);
  show("allgather", got);
  int counts[3] = {1, 0, 3}, offsets[3] = {8, 0, 2};
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, data.data(), counts, offsets, MPI_INT, column);
  show("allgatherv", data);

  double sum = rank + 0.5;
  long long mine = rank, most = 77;
  int least;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, column);
  MPI_Reduce(&mine, &most, 1, MPI_LONG_LONG, MPI_MAX, 1, grid), MPI_Allreduce(&rank, &least, 1, MPI_INT, MPI_MIN, column);
  show("reduce", {int(2 * sum), int(most), least});

  int within = 77, size = 77;
  MPI_Comm_split(grid, rank == 3 ? MPI_UNDEFINED : rank % 2, -rank, &some);
  if (some != MPI_COMM_NULL) MPI_Comm_rank(some, &within), MPI_Comm_size(some, &size), MPI_Barrier(some);
  show("split", {within, size});
  return MPI_Finalize();
}
