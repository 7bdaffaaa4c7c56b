// Another way: each rank first collects all that it needs, and multiplies once.
#include <mpi.h>

#include <algorithm>
#include <vector>

void matmatikj(int M, int N, int K, double alpha, const double *A, int lda, const double *B,
               int ldb, double beta, double *C, int ldc) {
  for (int i = 0; i < M; i++) {
    std::vector<double> sums(N);
    for (int k = 0; k < K; k++)
      for (int j = 0; j < N; j++) sums[j] += A[i * lda + k] * B[k * ldb + j];
    for (int j = 0; j < N; j++) C[i * ldc + j] = alpha * sums[j] + beta * C[i * ldc + j];
  }
}

void matmatblock(int M, int N, int K, double alpha, const double *A, int lda, const double *B,
                 int ldb, double beta, double *C, int ldc) {
  const int side = 48;
  for (int k = 0; k < K; k += side, beta = 1)
    for (int j = 0; j < N; j += side)
      matmatikj(M, std::min(side, N - j), std::min(side, K - k), alpha, A + k, lda,
                B + k * ldb + j, ldb, beta, C + j, ldc);
}

void matmatthread(int M, int N, int K, double alpha, const double *A, int lda, const double *B,
                  int ldb, double beta, double *C, int ldc) {
  const int band = 8;
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < M; i += band)
    matmatblock(std::min(band, M - i), N, K, alpha, A + i * lda, lda, B, ldb, beta, C + i * ldc, ldc);
}

// launch: grid(ceil(N, 8), ceil(M, 8)) block(8, 8) shared(0)
__global__ void kernel2(int M, int N, int K, double alpha, const double *A, int lda,
                        const double *B, int ldb, double beta, double *C, int ldc) {
  __shared__ double a[8][8], b[8][8];
  int x = threadIdx.x, y = threadIdx.y, i = blockIdx.y * 8 + y, j = blockIdx.x * 8 + x;
  double dot = 0;
  for (int done = 0; done < K; done += 8) {
    int depth = min(8, K - done);
    __syncthreads();
    if (i < M && x < depth) a[y][x] = A[i * lda + done + x];
    if (j < N && y < depth) b[y][x] = B[(done + y) * ldb + j];
    __syncthreads();
    for (int k = 0; i < M && j < N && k < depth; k++) dot += a[y][k] * b[k][x];
  }
  if (i < M && j < N) C[i * ldc + j] = alpha * dot + beta * C[i * ldc + j];
}

// The GPU takes half of the rows, with the gaps between them.
void matmatgpu3(int M, int N, int K, double alpha, const double *A, int lda, const double *B,
                int ldb, double beta, double *C, int ldc) {
  if (M == 0 || N == 0) return;
  int m = (M + 1) / 2, elements[] = {(m - 1) * lda + K, (K - 1) * ldb + N, (m - 1) * ldc + N};
  const double *host[] = {A, B, C};
  double *copy[3];
  for (int i = 0; i < 3; i++) {
    cudaMalloc(&copy[i], elements[i] * sizeof(double));
    cudaMemcpy(copy[i], host[i], elements[i] * sizeof(double), cudaMemcpyHostToDevice);
  }
  kernel2<<<dim3((N + 7) / 8, (m + 7) / 8), dim3(8, 8)>>>(m, N, K, alpha, copy[0], lda, copy[1], ldb, beta, copy[2], ldc);
  matmatthread(M - m, N, K, alpha, A + m * lda, lda, B, ldb, beta, C + m * ldc, ldc);
  cudaMemcpy(C, copy[2], elements[2] * sizeof(double), cudaMemcpyDeviceToHost);
  for (double *p : copy) cudaFree(p);
}

static int cut(int n, int pieces, int piece) { return (long long)n * piece / pieces; }

// swapBlocks sends this rank's block to each rank of a line, and lays theirs out in all:
// side by side if across is set, and otherwise one below the other.
static void swapBlocks(MPI_Comm line, bool across, const double *mine, int ld, int side, int K, double *all) {
  int me, ranks;
  MPI_Comm_rank(line, &me), MPI_Comm_size(line, &ranks);
  std::vector<MPI_Request> requests(2 * ranks);
  for (int rank = 0; rank < ranks; rank++) {
    int k = cut(K, ranks, rank), theirs = cut(K, ranks, rank + 1) - k, own = cut(K, ranks, me + 1) - cut(K, ranks, me);
    MPI_Datatype in, out;
    MPI_Type_vector(across ? side : theirs, across ? theirs : side, across ? K : side, MPI_DOUBLE, &in);
    MPI_Type_vector(across ? side : own, across ? own : side, ld, MPI_DOUBLE, &out);
    MPI_Type_commit(&in), MPI_Type_commit(&out);
    MPI_Irecv(all + (across ? k : k * side), 1, in, rank, 0, line, &requests[2 * rank]);
    MPI_Isend(mine, 1, out, rank, 0, line, &requests[2 * rank + 1]);
    MPI_Type_free(&in), MPI_Type_free(&out);
  }
  MPI_Waitall(2 * ranks, requests.data(), MPI_STATUSES_IGNORE);
}

void matmatdist(MPI_Comm grid, int M, int N, int K, double alpha, const double *A, int lda,
                const double *B, int ldb, double beta, double *C, int ldc) {
  int sides[2], periods[2], place[2];
  MPI_Cart_get(grid, 2, sides, periods, place);
  int m = cut(M, sides[0], place[0] + 1) - cut(M, sides[0], place[0]);
  int n = cut(N, sides[1], place[1] + 1) - cut(N, sides[1], place[1]);
  MPI_Comm row, column;
  MPI_Comm_split(grid, place[0], place[1], &row);
  MPI_Comm_split(grid, place[1], place[0], &column);
  std::vector<double> a(m * K), b(K * n);
  swapBlocks(row, true, A, lda, m, K, a.data());
  swapBlocks(column, false, B, ldb, n, K, b.data());
  matmatgpu3(m, n, K, alpha, a.data(), K, b.data(), n, beta, C, ldc);
  MPI_Comm_free(&row), MPI_Comm_free(&column);
}
