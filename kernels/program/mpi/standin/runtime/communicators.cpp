// The stand-in's communicators and grids. It follows messages.cpp in one file.

MPI_Comm warpstepWorld() {
  static WarpstepComm world = [] {
    WarpstepComm all = {0, vector<int>(ask("mpiSize")), int(ask("mpiRank"))};
    std::iota(all.members.begin(), all.members.end(), 0);
    return all;
  }();
  return &world;
}

int MPI_Init(int *, char ***) { return MPI_SUCCESS; }
int MPI_Init_thread(int *, char ***, int, int *provided) { return *provided = MPI_THREAD_FUNNELED, MPI_SUCCESS; }
int MPI_Finalize() { return MPI_SUCCESS; }
int MPI_Abort(MPI_Comm, int code) { return require(false, "it is MPI_Abort"), code; }
double MPI_Wtime() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

int MPI_Comm_rank(MPI_Comm c, int *rank) { return *rank = valid(c).me, MPI_SUCCESS; }
int MPI_Comm_size(MPI_Comm c, int *size) { return *size = valid(c).size(), MPI_SUCCESS; }
int MPI_Comm_free(MPI_Comm *c) { return *c = MPI_COMM_NULL, MPI_SUCCESS; }

int MPI_Comm_split(MPI_Comm c, int color, int key, MPI_Comm *made) {
  static int lastContext;
  struct Wish {
    int color, key, rank, lastContext;
  } mine = {color, key, valid(c).me, lastContext};
  vector<Wish> wishes(c->size());
  MPI_Allgather(&mine, sizeof mine, MPI_BYTE, wishes.data(), sizeof mine, MPI_BYTE, c);
  std::stable_sort(wishes.begin(), wishes.end(), [](const Wish &a, const Wish &b) { return a.key < b.key; });

  WarpstepComm part = {};
  for (const Wish &wish : wishes) {
    part.context = lastContext = std::max(lastContext, wish.lastContext + 1);
    if (wish.rank == c->me) part.me = part.size();
    if (wish.color == color) part.members.push_back(c->members[wish.rank]);
  }
  return *made = color == MPI_UNDEFINED ? MPI_COMM_NULL : new WarpstepComm(part), MPI_SUCCESS;
}

int MPI_Comm_dup(MPI_Comm c, MPI_Comm *made) {
  MPI_Comm_split(c, 0, 0, made);
  return (*made)->sides = c->sides, (*made)->periods = c->periods, MPI_SUCCESS;
}

// evenFactors gives so many, falling and as small as they can be, or none if one would pass most.
static vector<int> evenFactors(int product, int count, int most) {
  if (count == 1) return product <= most ? vector<int>{product} : vector<int>{};
  for (int first = 1; first <= most; first++) {
    vector<int> rest = product % first ? vector<int>{} : evenFactors(product / first, count - 1, first);
    if (!rest.empty()) return rest.insert(rest.begin(), first), rest;
  }
  return {};
}

int MPI_Dims_create(int ranks, int dimensions, int *sides) {
  int open = std::count(sides, sides + dimensions, 0), given = 1;
  for (int d = 0; d < dimensions; d++) given *= std::max(sides[d], 1);
  require(ranks > 0 && ranks % given == 0 && (open > 0 || ranks == given), "the sides that are given do not divide the ranks");
  if (open == 0) return MPI_SUCCESS;
  for (int side : evenFactors(ranks / given, open, ranks)) *std::find(sides, sides + dimensions, 0) = side;
  return MPI_SUCCESS;
}

int MPI_Cart_create(MPI_Comm c, int dimensions, const int *sides, const int *periods, int, MPI_Comm *made) {
  int ranks = std::accumulate(sides, sides + dimensions, 1, std::multiplies<int>());
  require(ranks > 0 && ranks <= valid(c).size(), "the grid does not fit the communicator");
  MPI_Comm_split(c, c->me < ranks ? 0 : MPI_UNDEFINED, 0, made);
  if (*made) (*made)->sides.assign(sides, sides + dimensions), (*made)->periods.assign(periods, periods + dimensions);
  return MPI_SUCCESS;
}

namespace {

vector<int> placeOf(MPI_Comm c, int rank) {
  require(!valid(c).sides.empty(), "its communicator is not a grid");
  vector<int> place = c->sides;
  for (int d = place.size(); d-- > 0; rank /= c->sides[d]) place[d] = rank % c->sides[d];
  return place;
}

int rankAt(MPI_Comm c, const int *place) {
  int rank = 0;
  for (size_t d = 0; d < valid(c).sides.size(); d++) {
    int side = c->sides[d], wrapped = (place[d] % side + side) % side;
    if (wrapped != place[d] && !c->periods[d]) return MPI_PROC_NULL;
    rank = rank * side + wrapped;
  }
  return rank;
}

void give(const vector<int> &values, int most, int *into) { std::copy_n(values.begin(), std::min<int>(most, values.size()), into); }

}  // namespace

int MPI_Cart_coords(MPI_Comm c, int rank, int most, int *place) { return give(placeOf(c, rank), most, place), MPI_SUCCESS; }
int MPI_Cart_rank(MPI_Comm c, const int *place, int *rank) { return *rank = rankAt(c, place), MPI_SUCCESS; }

int MPI_Cart_get(MPI_Comm c, int most, int *sides, int *periods, int *place) {
  give(valid(c).sides, most, sides), give(c->periods, most, periods);
  return MPI_Cart_coords(c, c->me, most, place);
}

int MPI_Cart_shift(MPI_Comm c, int dimension, int steps, int *from, int *to) {
  vector<int> place = placeOf(c, valid(c).me);
  require(dimension >= 0 && dimension < int(place.size()), "the grid has no such dimension");
  place[dimension] += steps, *to = rankAt(c, place.data());
  place[dimension] -= 2 * steps, *from = rankAt(c, place.data());
  return MPI_SUCCESS;
}

int MPI_Cart_sub(MPI_Comm c, const int *kept, MPI_Comm *made) {
  vector<int> place = placeOf(c, valid(c).me), sides, periods;
  for (size_t d = 0; d < place.size(); d++)
    if (kept[d]) place[d] = 0, sides.push_back(c->sides[d]), periods.push_back(c->periods[d]);
  MPI_Comm_split(c, rankAt(c, place.data()), 0, made);
  return (*made)->sides = sides, (*made)->periods = periods, MPI_SUCCESS;
}
