// Random gathers and scatters in small and large tables, and binary search.

// case: 31250 256 0 float[4096] int[8000000]~0..4096 float[8000000] int:8000000
// case: 31250 256 0 float[2000000] int[8000000]~0..2000000 float[8000000] int:8000000
// case: 31250 256 0 float[64000000] int[8000000]~0..64000000 float[8000000] int:8000000
extern "C" __global__ void gather(const float *table, const int *indexes, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = table[indexes[i]];
}

// case: 31250 256 0 float[2000000] int[8000000]~0..2000000 float[8000000] int:8000000
// case: 31250 256 0 float[11000000] int[8000000]~0..11000000 float[8000000] int:8000000
// case: 31250 256 0 float[64000000] int[8000000]~0..64000000 float[8000000] int:8000000
extern "C" __global__ void scatter(float *table, const int *indexes, const float *in, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) table[indexes[i]] = in[i];
}

// case: 100000 128 0 float[25600000] int[100000]~0..200000 float[12800000] int:128
extern "C" __global__ void gather_rows(const float *table, const int *indexes, float *out, int width) {
    int row = indexes[blockIdx.x];
    for (int col = threadIdx.x; col < width; col += blockDim.x)
        out[blockIdx.x * width + col] = table[row * width + col];
}

// case: 7813 256 0 int[4096]+1..8 int:4096 int[2000000]~0..16384 int[2000000] int:2000000
// case: 7813 256 0 int[1000000]+1..8 int:1000000 int[2000000]~0..4000000 int[2000000] int:2000000
// case: 7813 256 0 int[16000000]+1..8 int:16000000 int[2000000]~0..64000000 int[2000000] int:2000000
extern "C" __global__ void binary_search(const int *sorted, int size, const int *keys, int *places, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int key = keys[i], low = 0, high = size;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key) low = middle + 1;
        else high = middle;
    }
    places[i] = low;
}
