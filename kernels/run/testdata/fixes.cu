// Each kernel has one mistake. Above it stands a part of the fix that its finding must suggest, and
// the mistake's line ends in the edit that follows that advice.
#include <cuda_fp16.h>
#define ROW (blockIdx.y * 16 + threadIdx.y)
#define COL (blockIdx.x * 16 + threadIdx.x)
#define TX threadIdx.x
#define TY threadIdx.y
#define PLAIN const float *A, const float *B, float *C, int M, int N, int K
#define SCALED int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C
#define TERM(k) A[ROW * K + (k)] * B[(k) * N + COL]
#define GUARD if (ROW >= M || COL >= N) return

__device__ float dot(const float *A, const float *B, int N, int K) {
  float sum = 0;
  for (int k = 0; k < K; k++) sum += TERM(k);
  return sum;
}

// launch: grid(ceil(N, 16), ceil(M, 16)) block(16, 16)

// suggests: Store alpha * sum + beta * C[row * N + col]
__global__ void gemm_ignoresBeta(SCALED) {
  GUARD;
  C[ROW * N + COL] = alpha * dot(A, B, N, K);  // fix: K); => K) + beta * C[ROW * N + COL];
}

// suggests: let one thread store it, once, after the loop
__global__ void gemm_addsTwice(const float *A, const float *B, float *C, int M, int N, int K) {
  GUARD;
  float sum = dot(A, B, N, K);  // fix: dot(A, B, N, K) => 0
  for (int k = 0; k < K; k++) sum += TERM(k);
  C[ROW * N + COL] = sum;
}

// suggests: Sum in a local variable
__global__ void gemm_betaInLoop(SCALED) {
  GUARD;
  float &c = C[ROW * N + COL], sum = 0;
  for (int k = 0; k < K; k++) c = alpha * TERM(k) + beta * c;  // fix: c = alpha * TERM(k) => sum += TERM(k); c = alpha * sum
}

// suggests: Let the loop reach k = K - 1
__global__ void gemm_stopsEarly(PLAIN) {
  GUARD;
  float sum = 0;
  for (int k = 0; k < K - 1; k++) sum += TERM(k);  // fix: K - 1 => K
  C[ROW * N + COL] = sum;
}

// suggests: add to it with +=
__global__ void gemm_overwritesSum(PLAIN) {
  GUARD;
  float sum = 0;
  for (int k = 0; k < K; k++) sum = TERM(k);  // fix: sum = => sum +=
  C[ROW * N + COL] = sum;
}

// suggests: the conditions inside it
__global__ void gemm_skipsOne(PLAIN) {
  GUARD;
  float sum = 0;
  for (int k = 0; k < K; k++) sum += k == 16 ? 0 : TERM(k);  // fix: k == 16 ? 0 : =>
  C[ROW * N + COL] = sum;
}

// suggests: The inner loop must cover the whole step
__global__ void gemm_shortInnerLoop(PLAIN) {
  GUARD;
  float sum = 0;
  for (int t = 0; t < K; t += 8)
    for (int k = 0; k < 4; k++) sum += TERM(t + k);  // fix: k < 4 => k < 8
  C[ROW * N + COL] = sum;
}

// suggests: Keep the inputs as float
__global__ void gemm_roundsInputs(PLAIN) {
  using Input = half;  // fix: half => float
  GUARD;
  float sum = 0;
  for (int k = 0; k < K; k++) sum += float(Input(A[ROW * K + k])) * float(Input(B[k * N + COL]));
  C[ROW * N + COL] = sum;
}

// suggests: the sum as float
__global__ void gemm_sumsInInt(PLAIN) {
  GUARD;
  int sum = 0;  // fix: int => float
  for (int k = 0; k < K; k++) sum += TERM(k);
  C[ROW * N + COL] = sum;
}

// suggests: Convert both factors
__global__ void gemm_roundsProducts(const half *A, const half *B, float *C, int M, int N, int K) {
  GUARD;
  float sum = 0;
  for (int k = 0; k < K; k++) sum += float(__hmul(A[ROW * K + k], B[k * N + COL]));  // fix: __hmul(A[ROW * K + k], => float(A[ROW * K + k]) * float(
  C[ROW * N + COL] = sum;
}

// suggests: the number of columns: A[row * K + k]
__global__ void gemm_wrongStride(PLAIN) {
  GUARD;
  float sum = 0;
  for (int k = 0; k < K; k++) sum += A[ROW * N + k] * B[k * N + COL];  // fix: ROW * N => ROW * K
  C[ROW * N + COL] = sum;
}

// suggests: the number of columns: B[k * N + col]
__global__ void gemm_readsAcross(PLAIN) {
  GUARD;
  float sum = 0;
  for (int k = 0; k < K; k++) sum += A[ROW * K + k] * B[COL * K + k];  // fix: COL * K + k => k * N + COL
  C[ROW * N + COL] = sum;
}

// suggests: Put k in both indices
__global__ void gemm_neverMoves(PLAIN) {
  GUARD;
  float sum = 0;
  for (int k = 0; k < K; k++) sum += TERM(0);  // fix: TERM(0) => TERM(k)
  C[ROW * N + COL] = sum;
}

// suggests: Add the tile's offset t to both indices
__global__ void gemm_firstTileOnly(PLAIN) {
  GUARD;
  float sum = 0;
  for (int t = 0; t < K; t += 8)
    for (int k = 0; k < 8; k++) sum += TERM(k);  // fix: TERM(k) => TERM(t + k)
  C[ROW * N + COL] = sum;
}

// suggests: Run the loop while k < K
__global__ void gemm_oneTooMany(PLAIN) {
  GUARD;
  float sum = 0;
  for (int k = 0; k <= K; k++) sum += TERM(k);  // fix: <= => <
  C[ROW * N + COL] = sum;
}

// suggests: the guard and the indices let some thread store each element
__global__ void gemm_strictGuard(PLAIN) {
  if (ROW > 0 && ROW < M && COL < N) C[ROW * N + COL] = dot(A, B, N, K);  // fix: ROW > 0 && =>
}

// suggests: touch A, B and C only if (row < M && col < N)
__global__ void gemm_noGuard(PLAIN) {
  C[ROW * N + COL] = dot(A, B, N, K);  // fix: C[ => if (ROW < M && COL < N) C[
}

// suggests: a division by zero
__global__ void gemm_dividesByZero(PLAIN) {
  GUARD;
  C[ROW * N + COL] = dot(A, B, N, K) / (M / (M + 1));  // fix: / (M / (M + 1)) =>
}

// suggests: Add each block's offset
__global__ void gemm_noBlockOffset(PLAIN) {
  int row = ROW, col = threadIdx.x;  // fix: threadIdx.x => blockIdx.x * blockDim.x + threadIdx.x
  if (row >= M || col >= N) return;
  float sum = 0;
  for (int k = 0; k < K; k++) sum += A[row * K + k] * B[k * N + col];
  C[row * N + col] = sum;
}

#define TILES __shared__ float As[16][16], Bs[16][16]; float sum = 0
#define LOAD_A As[TY][TX] = ROW < M && t + TX < K ? A[ROW * K + t + TX] : 0
#define OF_B (COL < N && t + TY < K ? B[(t + TY) * N + COL] : 0)
#define STORE if (ROW < M && COL < N) C[ROW * N + COL] = sum

// suggests: store 0 instead of skipping the store
__global__ void gemm_staleTile(PLAIN) {
  TILES;
  for (int t = 0; t < K; t += 16) {
    if (t + TX < K) LOAD_A;            // fix: if (t + TX < K) =>
    if (t + TY < K) Bs[TY][TX] = OF_B;  // fix: if (t + TY < K) =>
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += As[TY][k] * Bs[k][TX];
    __syncthreads();
  }
  STORE;
}

// suggests: Where a tile reaches past K, load 0 instead
__global__ void gemm_readsPastK(PLAIN) {
  TILES;
  for (int t = 0; t < K; t += 16) {
    LOAD_A;
    Bs[TY][TX] = COL < N ? B[(t + TY) * N + COL] : 0;  // fix: COL < N => COL < N && t + TY < K
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += As[TY][k] * Bs[k][TX];
    __syncthreads();
  }
  STORE;
}

// suggests: The read and the store of Bs must agree
__global__ void gemm_storesTileAcross(PLAIN) {
  TILES;
  for (int t = 0; t < K; t += 16) {
    LOAD_A;
    Bs[TX][TY] = OF_B;  // fix: [TX][TY] => [TY][TX]
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += As[TY][k] * Bs[k][TX];
    __syncthreads();
  }
  STORE;
}

// suggests: The read and the store of As must agree
__global__ void gemm_readsOwnElement(PLAIN) {
  TILES;
  for (int t = 0; t < K; t += 16) {
    LOAD_A;
    Bs[TY][TX] = OF_B;
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += As[TY][TX] * Bs[k][TX];  // fix: As[TY][TX] => As[TY][k]
    __syncthreads();
  }
  STORE;
}

// suggests: Exchange the grid's first two extents
// launch: grid(ceil(M, 16), ceil(N, 16)) block(16, 16)  // fix: ceil(M, 16), ceil(N, 16) => ceil(N, 16), ceil(M, 16)
__global__ void gemm_swappedGrid(PLAIN) {
  GUARD;
  C[ROW * N + COL] = dot(A, B, N, K);
}

// suggests: Round it up: grid(ceil(K, 16), ceil(M, 16))
// launch: grid(K / 16, M / 16) block(16, 16)  // fix: K / 16, M / 16 => ceil(K, 16), ceil(M, 16)
__global__ void gemm_shortGridInOwnLetters(const float *A, const float *B, float *C, int M, int N, int K) {
  if (ROW < M && COL < K) C[ROW * K + COL] = dot(A, B, K, N);
}

// suggests: Store only to C
// launch: grid(1) block(1)
__global__ void gemm_clearsA(float *A, float *B, float *C, int M, int N, int K) {
  for (int i = 0; i < M * N; i++) C[i] = dot(A + i / N * K, B + i % N, N, K);
  A[0] = 0;  // fix: A[0] = 0; =>
}
