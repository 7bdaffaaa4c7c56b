// MPI's profiling interface lets a program define MPI_Send itself, and reach the
// real one as PMPI_Send. These tell rank.go what is sent, and what is waited for.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

namespace {

const int NOBODY = -1;

int rankIn(MPI_Comm comm) {
  int rank;
  return PMPI_Comm_rank(comm, &rank), rank;
}

int sizeOf(MPI_Comm comm) {
  int size;
  return PMPI_Comm_size(comm, &size), size;
}

// worldRank is NOBODY for a wildcard, and for a rank that MPI is about to refuse.
int worldRank(MPI_Comm comm, int rank) {
  if (rank < 0 || rank >= sizeOf(comm)) return NOBODY;
  MPI_Group group, world;
  int translated;
  PMPI_Comm_group(comm, &group), PMPI_Comm_group(MPI_COMM_WORLD, &world);
  PMPI_Group_translate_ranks(group, 1, &rank, world, &translated);
  PMPI_Group_free(&group), PMPI_Group_free(&world);
  return translated;
}

// Inside lasts as long as a call. The members list the data that the call sends.
struct Inside {
  Untimed untimed;  // it may wait for another rank's simulator
  MPI_Comm comm;

  explicit Inside(const char *name, MPI_Comm comm = MPI_COMM_NULL, int peer = NOBODY) : comm(comm) {
    ask("mpiEnter", name, strlen(name), peer < 0 ? NOBODY : worldRank(comm, peer));
  }
  ~Inside() { ask("mpiLeave"); }

  void to(int rank, int count, MPI_Datatype type) {
    int receiver = worldRank(comm, rank), bytes;
    if (receiver == NOBODY || rank == rankIn(comm)) return;
    if (PMPI_Type_size(type, &bytes) == MPI_SUCCESS) ask("mpiSent", receiver, int64_t(bytes) * count);
  }
  void toAll(int count, MPI_Datatype type) {
    for (int rank = 0; rank < sizeOf(comm); rank++) to(rank, count, type);
  }
  void toEach(const int *counts, MPI_Datatype type) {
    for (int rank = 0; rank < sizeOf(comm); rank++) to(rank, counts[rank], type);
  }
};

// uses tells watch.cpp of a buffer, as MPI's own loads and stores are not instrumented.
// Only a type without holes says which bytes those are.
void uses(const void *at, int count, MPI_Datatype type, bool writes) {
  MPI_Aint first, extent;
  int bytes;
  if (at == MPI_IN_PLACE || count <= 0 || PMPI_Type_size(type, &bytes) != MPI_SUCCESS) return;
  if (PMPI_Type_get_extent(type, &first, &extent) == MPI_SUCCESS && first == 0 && extent == bytes) touch(at, size_t(bytes) * count, writes);
}

// fatal is MPI's own default, but leaves the ranks' reports time to be gathered.
void fatal(MPI_Comm *, int *code, ...) {
  char text[MPI_MAX_ERROR_STRING];
  int length;
  PMPI_Error_string(*code, text, &length);
  ask("mpiError", text, length);
  fflush(nullptr), _exit(EXIT_FAILURE);
}

bool allPredictClocks;
int64_t metAt;  // on this rank's clock

// meet lets the ranks' warpsteps find each other: rank 0's address goes through MPI.
int meet(int status, bool threadsMayCall) {
  if (status != MPI_SUCCESS) return status;
  MPI_Comm world = MPI_COMM_WORLD, host;
  PMPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  char address[512] = "", version[MPI_MAX_LIBRARY_VERSION_STRING];
  ask("mpiWorld", rankIn(world), sizeOf(world), sizeOf(host), threadsMayCall, address);
  PMPI_Comm_free(&host);
  PMPI_Bcast(address, sizeof address, MPI_CHAR, 0, world);
  int length;
  PMPI_Get_library_version(version, &length);
  ask("mpiJoin", address, strlen(address), version, strlen(version));

  int predicts = predictsClocks, all;
  PMPI_Allreduce(&predicts, &all, 1, MPI_INT, MPI_MIN, world);
  allPredictClocks = all, metAt = wallClock.read();

  MPI_Errhandler handler;
  PMPI_Comm_create_errhandler(fatal, &handler);
  PMPI_Comm_set_errhandler(world, handler), PMPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  return PMPI_Errhandler_free(&handler);
}

}  // namespace

int MPI_Init(int *argc, char ***argv) {
  Inside in("MPI_Init");
  return meet(PMPI_Init(argc, argv), false);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
  Inside in("MPI_Init");
  return meet(PMPI_Init_thread(argc, argv, required, provided), required == MPI_THREAD_MULTIPLE);
}

int MPI_Abort(MPI_Comm, int code) {
  ask("mpiAbort", code);
  fflush(nullptr), _exit(code);
}

// WRAP defines a call from its parameters, its arguments, and what to tell of it.
#define WRAP(name, params, args, tell) \
  int name params {                    \
    tell;                              \
    return P##name args;               \
  }
#define WAITS Inside in(__func__)
#define WITH(peer) Inside in(__func__, c, peer)
#define ALL Inside in(__func__, c)
#define SENDS uses(out, n, t, false)
#define FILLS uses(into, from != MPI_PROC_NULL && m > 0, u, true)  // a message may be shorter than its room
#define OUT const void *out, int n, MPI_Datatype t
#define IN void *into, int m, MPI_Datatype u
#define OUTS const void *out, const int *ns, const int *from, MPI_Datatype t
#define INS void *into, const int *ms, const int *at, MPI_Datatype u
#define REDUCE const void *out, void *into, int n, MPI_Datatype t, MPI_Op op
#define SEND(name) WRAP(name, (OUT, int to, int tag, MPI_Comm c), (out, n, t, to, tag, c), WITH(to); if (to != MPI_PROC_NULL) SENDS; in.to(to, n, t))
#define ISEND(name) \
  WRAP(name, (OUT, int to, int tag, MPI_Comm c, MPI_Request *r), (out, n, t, to, tag, c, r), WITH(to); if (to != MPI_PROC_NULL) SENDS; in.to(to, n, t))

SEND(MPI_Send)
SEND(MPI_Ssend)
SEND(MPI_Bsend)
SEND(MPI_Rsend)
ISEND(MPI_Isend)
ISEND(MPI_Issend)
WRAP(MPI_Recv, (IN, int from, int tag, MPI_Comm c, MPI_Status *s), (into, m, u, from, tag, c, s), WITH(from); FILLS)
WRAP(MPI_Probe, (int from, int tag, MPI_Comm c, MPI_Status *s), (from, tag, c, s), WITH(from))
WRAP(MPI_Sendrecv, (OUT, int to, int tag, IN, int from, int wanted, MPI_Comm c, MPI_Status *s),
     (out, n, t, to, tag, into, m, u, from, wanted, c, s), WITH(from); if (to != MPI_PROC_NULL) SENDS; FILLS; in.to(to, n, t))
WRAP(MPI_Sendrecv_replace, (IN, int to, int tag, int from, int wanted, MPI_Comm c, MPI_Status *s),
     (into, m, u, to, tag, from, wanted, c, s), WITH(from); uses(into, m, u, true); in.to(to, m, u))
WRAP(MPI_Wait, (MPI_Request *r, MPI_Status *s), (r, s), WAITS)
WRAP(MPI_Waitall, (int n, MPI_Request *r, MPI_Status *s), (n, r, s), WAITS)
WRAP(MPI_Waitany, (int n, MPI_Request *r, int *i, MPI_Status *s), (n, r, i, s), WAITS)

// A rank leaves a barrier at the predicted time at which the last one came.
int MPI_Barrier(MPI_Comm c) {
  WAITS;
  int status = PMPI_Barrier(c);
  if (status != MPI_SUCCESS || !allPredictClocks) return status;
  int64_t came = wallClock.read() - metAt, last = came;
  status = PMPI_Allreduce(&came, &last, 1, MPI_INT64_T, MPI_MAX, c);
  in.untimed.leap(std::max<int64_t>(0, last - came));
  return status;
}

WRAP(MPI_Bcast, (IN, int root, MPI_Comm c), (into, m, u, root, c), WITH(root); uses(into, m, u, rankIn(c) != root); if (rankIn(c) == root) in.toAll(m, u))
WRAP(MPI_Ibcast, (IN, int root, MPI_Comm c, MPI_Request *r), (into, m, u, root, c, r),
     WITH(root); if (rankIn(c) == root) in.toAll(m, u))
WRAP(MPI_Scatter, (OUT, IN, int root, MPI_Comm c), (out, n, t, into, m, u, root, c),
     WITH(root); if (rankIn(c) == root) in.toAll(n, t))
WRAP(MPI_Scatterv, (OUTS, IN, int root, MPI_Comm c), (out, ns, from, t, into, m, u, root, c),
     WITH(root); if (rankIn(c) == root) in.toEach(ns, t))
WRAP(MPI_Gather, (OUT, IN, int root, MPI_Comm c), (out, n, t, into, m, u, root, c), WITH(root); SENDS; in.to(root, n, t))
WRAP(MPI_Gatherv, (OUT, INS, int root, MPI_Comm c), (out, n, t, into, ms, at, u, root, c), WITH(root); SENDS; in.to(root, n, t))
WRAP(MPI_Reduce, (REDUCE, int root, MPI_Comm c), (out, into, n, t, op, root, c), WITH(root); SENDS; in.to(root, n, t))
WRAP(MPI_Allreduce, (REDUCE, MPI_Comm c), (out, into, n, t, op, c), ALL; SENDS; in.toAll(n, t))
// What is sent is counted as it is received, which holds with MPI_IN_PLACE too.
WRAP(MPI_Allgather, (OUT, IN, MPI_Comm c), (out, n, t, into, m, u, c), ALL; SENDS; in.toAll(m, u))
WRAP(MPI_Allgatherv, (OUT, INS, MPI_Comm c), (out, n, t, into, ms, at, u, c), ALL; in.toAll(ms[rankIn(c)], u))
WRAP(MPI_Alltoall, (OUT, IN, MPI_Comm c), (out, n, t, into, m, u, c), ALL; SENDS; in.toAll(m, u))

WRAP(MPI_Comm_dup, (MPI_Comm c, MPI_Comm *made), (c, made), WAITS)
WRAP(MPI_Comm_split, (MPI_Comm c, int color, int key, MPI_Comm *made), (c, color, key, made), WAITS)
WRAP(MPI_Cart_create, (MPI_Comm c, int n, const int *sides, const int *periods, int reorder, MPI_Comm *made),
     (c, n, sides, periods, reorder, made), WAITS)
WRAP(MPI_Cart_sub, (MPI_Comm c, const int *kept, MPI_Comm *made), (c, kept, made), WAITS)
WRAP(MPI_Finalize, (), (), WAITS)

double MPI_Wtime() { return noteClock(), predictsClocks ? wallClock.read() * 1e-9 : PMPI_Wtime(); }
