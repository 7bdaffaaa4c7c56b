// The part of MPI that warpstep's stand-in has. docs/cluster.md says where it differs.
#pragma once

typedef struct WarpstepComm *MPI_Comm;
typedef struct WarpstepRequest *MPI_Request;
typedef int MPI_Datatype, MPI_Op;
struct MPI_Status {
  int MPI_SOURCE, MPI_TAG, MPI_ERROR;
};

enum { MPI_DATATYPE_NULL, MPI_BYTE, MPI_CHAR, MPI_INT, MPI_LONG_LONG, MPI_FLOAT, MPI_DOUBLE };
enum { MPI_SUM, MPI_MAX, MPI_MIN };
enum { MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED, MPI_THREAD_MULTIPLE };
enum { MPI_SUCCESS = 0, MPI_ANY_SOURCE = -1, MPI_ANY_TAG = -1, MPI_PROC_NULL = -2, MPI_UNDEFINED = -32766 };

MPI_Comm warpstepWorld();
#define MPI_COMM_WORLD warpstepWorld()
#define MPI_COMM_NULL ((MPI_Comm)0)
#define MPI_REQUEST_NULL ((MPI_Request)0)
#define MPI_STATUS_IGNORE ((MPI_Status *)0)
#define MPI_STATUSES_IGNORE ((MPI_Status *)0)
#define MPI_IN_PLACE ((void *)1)

int MPI_Init(int *argc, char ***argv);
int MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int MPI_Finalize();
int MPI_Abort(MPI_Comm, int code);
double MPI_Wtime();

int MPI_Comm_rank(MPI_Comm, int *rank);
int MPI_Comm_size(MPI_Comm, int *size);
int MPI_Comm_split(MPI_Comm, int color, int key, MPI_Comm *made);
int MPI_Comm_dup(MPI_Comm, MPI_Comm *made);
int MPI_Comm_free(MPI_Comm *);

int MPI_Dims_create(int ranks, int dimensions, int *sides);
int MPI_Cart_create(MPI_Comm, int dimensions, const int *sides, const int *periods, int reorder, MPI_Comm *made);
int MPI_Cart_get(MPI_Comm, int most, int *sides, int *periods, int *place);
int MPI_Cart_coords(MPI_Comm, int rank, int most, int *place);
int MPI_Cart_rank(MPI_Comm, const int *place, int *rank);
int MPI_Cart_shift(MPI_Comm, int dimension, int steps, int *from, int *to);
int MPI_Cart_sub(MPI_Comm, const int *kept, MPI_Comm *made);

int MPI_Type_vector(int blocks, int length, int stride, MPI_Datatype, MPI_Datatype *made);
int MPI_Type_contiguous(int count, MPI_Datatype, MPI_Datatype *made);
int MPI_Type_commit(MPI_Datatype *);
int MPI_Type_free(MPI_Datatype *);

int MPI_Send(const void *, int count, MPI_Datatype, int to, int tag, MPI_Comm);
int MPI_Recv(void *, int count, MPI_Datatype, int from, int tag, MPI_Comm, MPI_Status *);
int MPI_Isend(const void *, int count, MPI_Datatype, int to, int tag, MPI_Comm, MPI_Request *);
int MPI_Irecv(void *, int count, MPI_Datatype, int from, int tag, MPI_Comm, MPI_Request *);
int MPI_Wait(MPI_Request *, MPI_Status *);
int MPI_Waitall(int count, MPI_Request *, MPI_Status *);
int MPI_Sendrecv(const void *, int, MPI_Datatype, int to, int tag, void *, int, MPI_Datatype, int from, int wanted, MPI_Comm, MPI_Status *);
int MPI_Sendrecv_replace(void *, int count, MPI_Datatype, int to, int tag, int from, int wanted, MPI_Comm, MPI_Status *);

int MPI_Barrier(MPI_Comm);
int MPI_Bcast(void *, int count, MPI_Datatype, int root, MPI_Comm);
int MPI_Ibcast(void *, int count, MPI_Datatype, int root, MPI_Comm, MPI_Request *);
int MPI_Allgather(const void *, int, MPI_Datatype, void *, int, MPI_Datatype, MPI_Comm);
int MPI_Allgatherv(const void *, int, MPI_Datatype, void *, const int *counts, const int *offsets, MPI_Datatype, MPI_Comm);
int MPI_Reduce(const void *, void *, int count, MPI_Datatype, MPI_Op, int root, MPI_Comm);
int MPI_Allreduce(const void *, void *, int count, MPI_Datatype, MPI_Op, MPI_Comm);
