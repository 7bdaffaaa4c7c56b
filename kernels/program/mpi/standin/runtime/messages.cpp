// The stand-in's messages. All are made of two calls to standin.go: send and receive.
#include <algorithm>
#include <chrono>
#include <list>
#include <numeric>
#include <vector>

using std::vector;

struct WarpstepComm {
  int context;          // keeps its messages apart from other communicators'
  vector<int> members;  // their ranks in the world
  int me;
  vector<int> sides, periods;  // if it is a grid
  int collectives;             // how many have begun

  int size() const { return members.size(); }
  // A collective's messages have a tag that no program can use.
  int nextTag() { return MPI_ANY_TAG - ++collectives; }
};

// A request is a receive that is put off until something waits for it.
struct WarpstepRequest {
  char *into;
  int count;
  MPI_Datatype type;
  int from, tag, context;
  MPI_Status status;
};

namespace {

void require(bool holds, const char *otherwise) {
  if (!holds) ask("mpiError", otherwise, strlen(otherwise)), _exit(EXIT_FAILURE);
}

WarpstepComm &valid(MPI_Comm comm) { return require(comm, "its communicator is MPI_COMM_NULL"), *comm; }

// A Type is stretches of equal length, at these offsets.
struct Type {
  size_t length, extent;
  vector<ptrdiff_t> offsets;
};
vector<Type> types = {{}, {1, 1, {0}}, {1, 1, {0}}, {4, 4, {0}}, {8, 8, {0}}, {4, 4, {0}}, {8, 8, {0}}};

const Type &typeOf(MPI_Datatype type) { return require(type > 0 && type < int(types.size()), "its datatype is not valid"), types[type]; }

// eachStretch visits a buffer's data in the order in which a message holds it.
template <typename Visit>
void eachStretch(int count, MPI_Datatype type, Visit visit) {
  require(count >= 0, "its count is negative");
  const Type &t = typeOf(type);
  for (int i = 0; i < count; i++)
    for (ptrdiff_t offset : t.offsets) visit(i * t.extent + offset, t.length);
}

void post(const void *from, int count, MPI_Datatype type, int to, int tag, WarpstepComm &comm) {
  if (to == MPI_PROC_NULL) return;
  require(to >= 0 && to < comm.size(), "the communicator has no such rank");
  const char *start = static_cast<const char *>(from);
  vector<char> data;
  eachStretch(count, type, [&](ptrdiff_t at, size_t bytes) { data.insert(data.end(), start + at, start + at + bytes); });
  ask("mpiSend", comm.members[to], comm.me, comm.context, tag, data.data(), data.size());
}

std::list<MPI_Request> pending;  // in the order in which they were made

MPI_Request expect(void *into, int count, MPI_Datatype type, int from, int tag, WarpstepComm &comm) {
  if (from == MPI_PROC_NULL) return new WarpstepRequest{nullptr, 0, type, from, tag, comm.context, {MPI_PROC_NULL, MPI_ANY_TAG}};
  require(from >= MPI_ANY_SOURCE && from < comm.size(), "the communicator has no such rank");
  require(count >= 0, "its count is negative");
  pending.push_back(new WarpstepRequest{static_cast<char *>(into), count, type, from, tag, comm.context});
  return pending.back();
}

void fetch(WarpstepRequest &r) {
  vector<char> data(r.count * typeOf(r.type).length * typeOf(r.type).offsets.size());
  size_t left = ask("mpiReceive", r.from, r.context, r.tag, data.data(), data.size(), &r.status);
  require(left <= data.size(), "the message is longer than the room for it");
  const char *next = data.data();
  eachStretch(r.count, r.type, [&](ptrdiff_t at, size_t bytes) {
    bytes = std::min(bytes, left);
    memcpy(r.into + at, next, bytes);
    next += bytes, left -= bytes;
  });
}

int finish(MPI_Request request, MPI_Status *status = MPI_STATUS_IGNORE) {
  if (status) *status = {MPI_ANY_SOURCE, MPI_ANY_TAG};
  if (!request) return MPI_SUCCESS;
  // Requests for the same messages get them in order, whichever is waited for first.
  for (auto r = pending.begin(); std::find(r, pending.end(), request) != pending.end();) {
    bool same = (*r)->from == request->from && (*r)->tag == request->tag && (*r)->context == request->context;
    r = same ? (fetch(**r), pending.erase(r)) : std::next(r);
  }
  if (status) *status = request->status;
  return delete request, MPI_SUCCESS;
}

int validTag(int tag, int least) { return require(tag >= least, "its tag is negative"), tag; }

template <typename T>
void fold(const vector<char> &all, void *into, int count, int ranks, MPI_Op op) {
  const T *in = reinterpret_cast<const T *>(all.data());
  for (int i = 0; i < count; i++) {
    T x = in[i];
    for (int rank = 1; rank < ranks; rank++) {
      T y = in[size_t(rank) * count + i];
      x = op == MPI_SUM ? x + y : op == MPI_MAX ? std::max(x, y) : std::min(x, y);
    }
    static_cast<T *>(into)[i] = x;
  }
}

}  // namespace

int MPI_Type_vector(int blocks, int length, int stride, MPI_Datatype type, MPI_Datatype *made) {
  require(blocks >= 0, "its count is negative");
  Type whole = {typeOf(type).length, 0, {}};
  ptrdiff_t extent = typeOf(type).extent;
  for (int block = 0; block < blocks; block++) {
    eachStretch(length, type, [&](ptrdiff_t at, size_t) { whole.offsets.push_back(extent * block * stride + at); });
    whole.extent = extent * block * stride + extent * length;
  }
  types.push_back(whole);
  return *made = types.size() - 1, MPI_SUCCESS;
}
int MPI_Type_contiguous(int count, MPI_Datatype type, MPI_Datatype *made) { return MPI_Type_vector(1, count, count, type, made); }
int MPI_Type_commit(MPI_Datatype *) { return MPI_SUCCESS; }
int MPI_Type_free(MPI_Datatype *type) { return *type = MPI_DATATYPE_NULL, MPI_SUCCESS; }

int MPI_Send(const void *out, int n, MPI_Datatype t, int to, int tag, MPI_Comm c) {
  return post(out, n, t, to, validTag(tag, 0), valid(c)), MPI_SUCCESS;
}
int MPI_Isend(const void *out, int n, MPI_Datatype t, int to, int tag, MPI_Comm c, MPI_Request *r) {
  return *r = MPI_REQUEST_NULL, MPI_Send(out, n, t, to, tag, c);
}
int MPI_Irecv(void *into, int n, MPI_Datatype t, int from, int tag, MPI_Comm c, MPI_Request *r) {
  return *r = expect(into, n, t, from, validTag(tag, MPI_ANY_TAG), valid(c)), MPI_SUCCESS;
}
int MPI_Wait(MPI_Request *r, MPI_Status *s) { return finish(*r, s), *r = MPI_REQUEST_NULL, MPI_SUCCESS; }
int MPI_Waitall(int n, MPI_Request *r, MPI_Status *s) {
  for (int i = 0; i < n; i++) MPI_Wait(r + i, s ? s + i : s);
  return MPI_SUCCESS;
}
int MPI_Recv(void *into, int n, MPI_Datatype t, int from, int tag, MPI_Comm c, MPI_Status *s) {
  MPI_Request r;
  return MPI_Irecv(into, n, t, from, tag, c, &r), MPI_Wait(&r, s);
}
int MPI_Sendrecv(const void *out, int n, MPI_Datatype t, int to, int tag, void *into, int m, MPI_Datatype u, int from, int wanted,
                 MPI_Comm c, MPI_Status *s) {
  return MPI_Send(out, n, t, to, tag, c), MPI_Recv(into, m, u, from, wanted, c, s);
}
int MPI_Sendrecv_replace(void *data, int n, MPI_Datatype t, int to, int tag, int from, int wanted, MPI_Comm c, MPI_Status *s) {
  return MPI_Sendrecv(data, n, t, to, tag, data, n, t, from, wanted, c, s);
}

int MPI_Ibcast(void *data, int n, MPI_Datatype t, int root, MPI_Comm c, MPI_Request *r) {
  int tag = valid(c).nextTag();
  require(root >= 0, "the communicator has no such rank");
  *r = c->me == root ? MPI_REQUEST_NULL : expect(data, n, t, root, tag, *c);
  for (int rank = 0; c->me == root && rank < c->size(); rank++)
    if (rank != root) post(data, n, t, rank, tag, *c);
  return MPI_SUCCESS;
}
int MPI_Bcast(void *data, int n, MPI_Datatype t, int root, MPI_Comm c) {
  MPI_Request r;
  return MPI_Ibcast(data, n, t, root, c, &r), finish(r);
}

int MPI_Allgatherv(const void *out, int n, MPI_Datatype t, void *into, const int *counts, const int *offsets, MPI_Datatype u, MPI_Comm c) {
  int tag = valid(c).nextTag();
  auto place = [&](int rank) { return static_cast<char *>(into) + offsets[rank] * typeOf(u).extent; };
  if (out == MPI_IN_PLACE) out = place(c->me), n = counts[c->me], t = u;
  for (int rank = 0; rank < c->size(); rank++) post(out, n, t, rank, tag, *c);
  for (int rank = 0; rank < c->size(); rank++) finish(expect(place(rank), counts[rank], u, rank, tag, *c));
  return MPI_SUCCESS;
}
int MPI_Allgather(const void *out, int n, MPI_Datatype t, void *into, int m, MPI_Datatype u, MPI_Comm c) {
  vector<int> counts(valid(c).size(), m), offsets;
  for (int rank = 0; rank < c->size(); rank++) offsets.push_back(rank * m);
  return MPI_Allgatherv(out, n, t, into, counts.data(), offsets.data(), u, c);
}
int MPI_Barrier(MPI_Comm c) { return MPI_Allgather(nullptr, 0, MPI_BYTE, nullptr, 0, MPI_BYTE, c); }

int MPI_Allreduce(const void *out, void *into, int n, MPI_Datatype t, MPI_Op op, MPI_Comm c) {
  require(t >= MPI_INT && t <= MPI_DOUBLE && n >= 0, "it needs a count of numbers");
  vector<char> all(typeOf(t).extent * n * valid(c).size());
  MPI_Allgather(out == MPI_IN_PLACE ? into : out, n, t, all.data(), n, t, c);
  (t == MPI_INT ? fold<int> : t == MPI_LONG_LONG ? fold<long long> : t == MPI_FLOAT ? fold<float> : fold<double>)(all, into, n, c->size(), op);
  return MPI_SUCCESS;
}
int MPI_Reduce(const void *out, void *into, int n, MPI_Datatype t, MPI_Op op, int root, MPI_Comm c) {
  vector<char> unwanted(typeOf(t).extent * std::max(n, 0));
  return MPI_Allreduce(out, valid(c).me == root ? into : unwanted.data(), n, t, op, c);
}
