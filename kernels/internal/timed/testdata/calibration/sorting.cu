// Sorting into a separate output, and the assignment step of k-means.

// Each block sorts as many values as it has threads, a power of two.
// case: 4096 1024 4096 int[4194304]~0..1000000 int[4194304]
// case: 100 256 1024 int[25600]~0..1000000 int[25600]
extern "C" __global__ void bitonic_block(const int *in, int *out) {
    extern __shared__ int keys[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    keys[t] = in[i];
    __syncthreads();
    for (int size = 2; size <= blockDim.x; size *= 2)
        for (int gap = size / 2; gap > 0; gap /= 2) {
            int partner = t ^ gap;
            if (partner > t) {
                int a = keys[t], b = keys[partner];
                if ((a > b) == ((t & size) == 0)) {
                    keys[t] = b;
                    keys[partner] = a;
                }
            }
            __syncthreads();
        }
    out[i] = keys[t];
}

// The same result, from counting the smaller values of the block.
// case: 4096 1024 4096 int[4194304]~0..1000000 int[4194304]
extern "C" __global__ void rank_sort_block(const int *in, int *out) {
    extern __shared__ int keys[];
    int t = threadIdx.x, first = blockIdx.x * blockDim.x;
    int mine = in[first + t], rank = 0;
    keys[t] = mine;
    __syncthreads();
    for (int j = 0; j < blockDim.x; j++) rank += keys[j] < mine || (keys[j] == mine && j < t);
    out[first + rank] = mine;
}

// case: 79 256 0 int[20000]~0..1000000 int[20000] int:20000
extern "C" __global__ void rank_sort_global(const int *in, int *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int mine = in[i], rank = 0;
    for (int j = 0; j < n; j++) rank += in[j] < mine || (in[j] == mine && j < i);
    out[rank] = mine;
}

template <bool BY_POINT>
__device__ void assign(const float *points, const float *centres, int *labels, int n, int clusters, int dims) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float nearest = 1e30f;
    int label = 0;
    for (int c = 0; c < clusters; c++) {
        float distance = 0;
        for (int d = 0; d < dims; d++) {
            float gap = points[BY_POINT ? i * dims + d : d * n + i] - centres[c * dims + d];
            distance += gap * gap;
        }
        if (distance < nearest) {
            nearest = distance;
            label = c;
        }
    }
    labels[i] = label;
}

// The coordinates of a point lie together.
// case: 782 256 0 float[6400000]~0..1 float[640]~0..1 int[200000] int:200000 int:20 int:32
// case: 1954 256 0 float[1500000]~0..1 float[24]~0..1 int[500000] int:500000 int:8 int:3
extern "C" __global__ void kmeans_by_point(const float *points, const float *centres, int *labels, int n,
                                           int clusters, int dims) {
    assign<true>(points, centres, labels, n, clusters, dims);
}

// Each coordinate of all the points lies together.
// case: 782 256 0 float[6400000]~0..1 float[640]~0..1 int[200000] int:200000 int:20 int:32
extern "C" __global__ void kmeans_by_coordinate(const float *points, const float *centres, int *labels, int n,
                                                int clusters, int dims) {
    assign<false>(points, centres, labels, n, clusters, dims);
}
