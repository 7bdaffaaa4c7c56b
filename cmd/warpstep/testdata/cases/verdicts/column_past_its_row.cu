#define X threadIdx.x
#define Y threadIdx.y
#define I (Y * 16 + X)

__global__ void forgotTheHalo(const float *in, float *out) {
  __shared__ float halo[18][18];
  for (int i = I; i < 18 * 18; i += 256) halo[i / 18][i % 18] = in[i];
  __syncthreads();
  out[I] = halo[Y + 1][X - 1] + halo[Y + 1][X + 1];  // @before
}

__global__ void guardsOnlyRows(const float *in, float *out) {
  __shared__ float tile[16][16];
  tile[Y][X] = in[I];
  __syncthreads();
  if (Y < 15) out[I] = tile[Y][X + 1] - tile[Y + 1][X];  // @after
}

__global__ void rightWithGuards(const float *in, float *out) {
  __shared__ float guarded[16][16];
  guarded[Y][X] = in[I];
  __syncthreads();
  float sum = X > 0 ? guarded[Y][X - 1] : guarded[Y][15];
  if (X < 15) sum += guarded[Y][X + 1];
  sum += guarded[Y][(X + 1) % 16] + guarded[Y][min(X + 2, 15)];
  int next = I + 1, row = next / 16, column = next % 16;
  if (next < 256) sum += guarded[row][column];
  out[I] = sum;
}

__global__ void rightAndFlat(const float *in, float *out) {
  __shared__ float flat[16][16];
  flat[Y][X] = in[I];
  __syncthreads();
  if (I > 0) out[I] = (&flat[0][0])[I - 1];
}

int main() {
  float *in, *out;
  cudaMalloc(&in, 18 * 18 * sizeof(float));
  cudaMalloc(&out, 256 * sizeof(float));
  cudaMemset(in, 0, 18 * 18 * sizeof(float));
  forgotTheHalo<<<1, dim3(16, 16)>>>(in, out);
  guardsOnlyRows<<<1, dim3(16, 16)>>>(in, out);
  rightWithGuards<<<1, dim3(16, 16)>>>(in, out);
  rightAndFlat<<<1, dim3(16, 16)>>>(in, out);
  return cudaDeviceSynchronize();
}

//: run FILE
//: exit 1
//: says row.cu:@before Thread \(0,0\) of block 0 reads row 0, column 17 of halo, .* are in row 1. So a column index is outside 0 to 17
//: says row.cu:@after Thread \(15,0\) of block 0 reads row 1, column 0 of tile, .* are in row 0
//: says FAIL 2 findings
