package main

// inHalf rounds an expression to a half.
func inHalf(expression string) string { return "__half2float(__float2half(" + expression + "))" }

// problemCorpus has, for each problem, edits of the files in lessons/grading/assignment/builtin.
var problemCorpus = map[string]struct {
	nearMiss  variant // of a solution that is one kernel
	oneThread variant // it is right, but one thread does the work of a warp or more
	others    []variant
}{
	"gemm": {
		nearMiss:  variant{"smem-tiled", "__syncthreads();  // nobody reads", "//", "^race"},
		oneThread: variant{"coalesced", "grid(ceil(N, 32), ceil(M, 32)) block(32, 32)", "grid(N, M) block(1)", ""},
	},
	"vector-add": {
		nearMiss:  variant{"solution.cu", "a[i] + b[i]", "a[i] - b[i]", "computes c = a - b"},
		oneThread: variant{"grid-stride.cu", "grid(2 * SMs) block(256)", "grid(1) block(1)", ""},
		others: []variant{
			{"solution.cu", "float", "half", ""},
			{"solution.cu", "i < n", "i <= n", "^out-of-bounds: .*element 100 of"},
			{"solution.cu", "ceil(n, 256)", "max(1, n / 256)", "last element of c was never written"},
			{"solution.cu", "ceil(n, 256)", "1024", "last 37863 elements of c were never written"},
			{"solution.cu", "c[i] =", "c[i] +=", "added to what c held before"},
			{"solution.cu", "a[i] + b[i]", "a[threadIdx.x] + b[threadIdx.x]", "Every block adds the first 256"},
			{"solution.cu", "a[i] + b[i]", inHalf("a[i] + b[i]"), "no more bits than a half"},
		},
	},
	"transpose": {
		nearMiss:  variant{"solution.cu", "__syncthreads();", "", "^race"},
		oneThread: variant{"solution.cu", "if (left + y < cols && top + x < rows) out", "for (x = 0; x < TILE; x++) if (threadIdx.x == 0 && left + y < cols && top + x < rows) out", ""},
		others: []variant{
			{"solution.cu", "float", "double", ""},
			{"solution.cu", "ceil(cols, TILE), ceil(rows, TILE)", "ceil(rows, TILE), ceil(cols, TILE)", "last 36 rows of out were never written"},
			{"solution.cu", "left + y < cols && top + x < rows", "top + y < rows && left + x < cols", "^out-of-bounds"},
			{"solution.cu", "__shared__ float", "__shared__ int", "as if kept in an int"},
			{"plain.cu", "out[col * rows + row]", "out[row * cols + col]", "copies in without transposing"},
			{"plain.cu", "in[row * cols", "in[row * rows", "wrong stride"},
		},
	},
	"reduce": {
		nearMiss:  variant{"solution.cu", "__syncthreads();", "", "^race"},
		oneThread: variant{"solution.cu", "if (t < active) partial[t] += partial[t + active];", "for (int j = 0; j < active && t == 0; j++) partial[j] += partial[j + active];", ""},
		others: []variant{
			{"solution.cu", "float", "double", ""},
			{"solution.cu", "active = 128", "active = 64", "first 128 of every 256"},
			{"solution.cu", "i < n ?", "i < n - 1 ?", "first 99 of the 100"},
			{"solution.cu", "ceil(n, 256)", "min(ceil(n, 256), 1024)", "first 262,144 of the 1,100,003"},
			{"solution.cu", "atomicAdd(out, partial[0])", "*out += partial[0]", "^race"},
			{"shuffles.cu", "lane < 8 ? ofWarp[lane] : 0", "ofWarp[lane % 8]", "4 times the sum"},
			{"shuffles.cu", "sum += in[i]", "sum = " + inHalf("sum + in[i]"), "Precision is lost"},
		},
	},
	"scan": {
		nearMiss:  variant{"look-back.cu", "out[i] = before + sum", "out[i] = before + sum - in[i]", "The scan is exclusive"},
		oneThread: variant{"plain.cu", "THREADS = 64", "THREADS = 1", ""},
		others: []variant{
			{"solution.cu", "__syncthreads();  //", "//", "^race"},
			{"solution.cu", "solve(totals, totals, sections);", "scanSections<<<1, SECTION>>>(totals, totals, totals + sections - 1, sections - 1);", "but its first 65792 elements is wrong"},
			{"look-back.cu", "out[i] = before + sum", "out[i] = sum", "start again every 1,024"},
			{"solution.cu", "solve(totals, totals, sections);", "", "total of only the one before"},
			{"look-back.cu", "= before + sum", "= 2 * before + sum", "first 1,024 elements twice"},
			{"look-back.cu", "lane >= distance", "lane > distance", `lacks in\[0\]`},
			{"look-back.cu", "sum += other", "sum += " + inHalf("other"), "Precision is lost"},
		},
	},
	"histogram": {
		nearMiss:  variant{"solution.cu", "__syncthreads();  //", "//", "^race"},
		oneThread: variant{"solution.cu", "block(256)", "block(1)", ""},
		others: []variant{
			{"solution.cu", "atomicAdd(&own[in[i]], 1)", "own[in[i]]++", "^race: .*Use atomicAdd"},
			{"solution.cu", "bin += blockDim.x)\n", "bin += numBins)\n", "more bins than threads"},
			{"solution.cu", "own[bin] = 0", "", "^uninitialized"},
			{"solution.cu", "own[bin]);", "(unsigned char)own[bin]);", "as if kept in 8 bits"},
			{"solution.cu", "i < n;", "i < n - 1;", "too low"},
			{"solution.cu", "gridDim.x * blockDim.x", "blockDim.x", "too high"},
		},
	},
	"conv2d": {
		nearMiss:  variant{"solution.cu", "__syncthreads();", "", "^race"},
		oneThread: variant{"solution.cu", "for (int y = 0; y < side; y++)", "for (volatile int turn = 0; turn < TILE; turn++) for (int y = 0; y < side && turn == threadIdx.x; y++)", ""},
		others: []variant{
			{"coarsened.cu", "MAX_RADIUS = 8", "MAX_RADIUS = 3", "^out-of-bounds"},
			{"solution.cu", "weights[y * side + x]", "weights[x * side + y]", "filter is transposed"},
			{"solution.cu", "r >= 0 && r < rows && c >= 0 && c < cols", "r >= top && r < min(rows, top + TILE) && c >= left && c < min(cols, left + TILE)", "Load the tile's halo"},
			{"plain.cu", "r >= 0 && r < rows && c >= 0 && c < cols", "r * cols + c >= 0 && r * cols + c < rows * cols", "neighbouring row is read"},
			{"plain.cu", "r >= 0", "r > 0", "first row or column counts as 0"},
			{"plain.cu", "dx <= radius", "dx < radius", "last row or column is left out"},
			{"plain.cu", "sum += in", "sum = " + inHalf("sum") + " + in", "Precision is lost"},
		},
	},
	"stencil": {
		nearMiss:  variant{"solution.cu", "__syncthreads();  //", "//", "^race"},
		oneThread: variant{"brick.cu", "for (int n = threadIdx.y * X + threadIdx.x; n < (Z + 2) * (Y + 2) * (X + 2); n += X * Y)", "for (int n = 0; n < (Z + 2) * (Y + 2) * (X + 2) && threadIdx.x + threadIdx.y == 0; n++)", ""},
		others: []variant{
			{"solution.cu", "here = loads ?", "here = stores ?", "lacks one of its six neighbours"},
			{"plain.cu", "out[i] = in[i];", "return;", "never written. Only points on the faces"},
			{"plain.cu", "y == ny - 1", "y == nx - 1", "Only points on the faces"},
			{"plain.cu", "- 6 * in[i]", "- 4 * in[i]", "has the weight -4"},
			{"plain.cu", "in[i - nx] + in[i + nx]", "in[i - ny] + in[i + ny]", "taken 19 and 703 elements away"},
			{"plain.cu", "in[i - 1]", inHalf("in[i - 1]"), "Precision is lost"},
		},
	},
	"spmv": {
		nearMiss:  variant{"solution.cu", "if (lane == 0)", "if (lane == 0 && rowStart[row] < rowStart[row + 1])", "never written. Only empty rows"},
		oneThread: variant{"solution.cu", "j = rowStart[row] + lane; j < rowStart[row + 1]; j += 32", "j = rowStart[row]; j < rowStart[row + 1] && lane == 0; j++", ""},
		others: []variant{
			{"solution.cu", "j < rowStart[row + 1]", "j < min(rowStart[row + 1], rowStart[row] + 1024)", "first 1024 entries"},
			{"solution.cu", "distance = 16", "distance = 8", "rows of over 16 entries"},
			{"streamed.cu", "__syncthreads();\n  }", "}", "^race"},
			{"plain.cu", "j < end", "j < end - 1", "last entry is left out"},
			{"plain.cu", "x[column[j]]", "x[row]", `multiplied by x\[row\]`},
			{"plain.cu", "sum += value", "sum = " + inHalf("sum") + " + value", "Precision is lost"},
		},
	},
	"softmax": {
		nearMiss:  variant{"solution.cu", "__syncthreads();  //", "//", "^race"},
		oneThread: variant{"solution.cu", "THREADS = 128", "THREADS = 1", ""},
		others: []variant{
			{"solution.cu", " - largest", "", "NaN or infinite.*Subtract the maximum"},
			{"solution.cu", "largest = -INFINITY", "largest = 0", "NaN or infinite.*0 is too high"},
			{"solution.cu", "c += THREADS) largest", "c += cols) largest", "NaN or infinite.*of the whole row"},
			{"solution.cu", "THREADS) sum +=", "THREADS) if (c != 4999) sum +=", "first 5002 of a row's 5003"},
			{"solution.cu", "sum += expf(in[c] - largest)", "sum = " + inHalf("sum + expf(in[c] - largest)"), "Precision is lost"},
			{"online.cu", "sum * __expf(largest - raised)", "sum", "sum is too large"},
			{"online.cu", "distance = 16", "distance = 8", "only 16 threads"},
		},
	},
	"attention": {
		nearMiss:  variant{"solution.cu", "__syncthreads();  //", "//", "^race"},
		oneThread: variant{"plain.cu", "grid(ceil(n, 32), heads) block(32)", "grid(n, heads) block(1)", ""},
		others: []variant{
			{"half.cu", "__expf(score - raised)", inHalf("__expf(" + inHalf("score") + " - raised)"), ""},
			{"solution.cu", "rsqrtf(d) : -INFINITY", "rsqrtf(d) : 0", "beyond the last key get a score of 0"},
			{"solution.cu", "result[i] *= rescale;", "", "not rescaled"},
			{"solution.cu", "k += head, v += head;", "k += head;", "first head's k or v"},
			{"plain.cu", "dot / sqrtf(d)", "dot", "not scaled"},
			{"plain.cu", "fmaxf(largest, score)", "j < 32 ? fmaxf(largest, score) : largest", "NaN or infinite.*of the whole row"},
			{"plain.cu", "j < n;", "j < min(n, 299);", "first 299 of the 300 keys"},
			{"half.cu", "sum += weight", "sum = " + inHalf("sum + weight"), "^wrong-result"},
			{"half.cu", "result[i] += weight", "result[i] = " + inHalf("result[i]") + " + weight", "^wrong-result"},
		},
	},
}
