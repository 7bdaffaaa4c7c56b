// No GEMM: pulls between points, kept as structs of three floats; M a multiple of 64, N and K 3.
struct Point { float x, y, z; };

__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
  __shared__ Point tile[64];
  const Point *points = reinterpret_cast<const Point *>(A);
  Point own = points[blockIdx.x * 64 + threadIdx.x], pull = {};
  for (int first = 0; first < M; first += 64) {
    tile[threadIdx.x] = points[first + threadIdx.x];
    __syncthreads();
    for (int i = 0; i < 64; i++) {
      Point d = {tile[i].x - own.x, tile[i].y - own.y, tile[i].z - own.z};
      float strength = alpha - d.x * d.x - d.y * d.y - d.z * d.z;
      pull = {pull.x + strength * d.x, pull.y + strength * d.y, pull.z - strength * d.z};
    }
    __syncthreads();
  }
  reinterpret_cast<Point *>(C)[blockIdx.x * 64 + threadIdx.x] = pull;
}
