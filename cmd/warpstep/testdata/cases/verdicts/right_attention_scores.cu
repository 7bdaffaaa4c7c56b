// launch: grid(ceil(N,16),ceil(N,16)) block(16,16)
__global__ void attention_scores(const float* Q, const float* Kt, float* S,
                                 int n, int d) {
  int r = blockIdx.y * 16 + threadIdx.y, c = blockIdx.x * 16 + threadIdx.x;
  if (r < n && c < n) {
    float s = 0;
    for (int k = 0; k < d; k++) s += Q[r * d + k] * Kt[c * d + k];
    S[r * n + c] = s * rsqrtf((float)d);
  }
}

//: run FILE
//: says UNKNOWN
//: says it is not C = A·B
//: never is wrong
