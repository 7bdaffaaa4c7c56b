package hardware

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/internal/devicetest"
	"warpstep/kernels/toolchain"
	"warpstep/sim/access"
	"warpstep/sim/advice"
	"warpstep/sim/card"
	"warpstep/sim/ptx"
)

// frame is a kernel whose body starts on line 2.
const frame = `__global__ void gemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta, float *C) {
	const int x = threadIdx.x, y = threadIdx.y, bx = blockIdx.x, by = blockIdx.y; %s
}`

var swapXY = []string{"threadIdx.x", "threadIdx.y", "threadIdx.y", "threadIdx.x"}

// Each case spoils a kernel, then takes the advice that it gets by editing its text.
var adviceCases = []struct {
	name, kernel string
	launch       row      // where it differs from the kernel's first row of counters
	body         string   // of a kernel to take its place
	spoil        []string // pairs of old and new text
	kind         advice.Kind
	line         int
	says         string
	fix          []string
	fixedBlock   string
}{
	{
		name: "lanes down a column", kernel: "row_per_lane", launch: row{"size": "64x64x64", "grid": "2,2"},
		kind: advice.Swap, line: 7, says: "Swap threadIdx.x with threadIdx.y", fix: swapXY,
	},
	{
		name: "a block that is not square", kernel: "row_per_lane", launch: row{"size": "64x64x64", "grid": "2,4", "block": "32,16"},
		kind: advice.Swap, line: 7, says: "blocks of (16, 32)", fixedBlock: "16,32",
		fix: append([]string{"blockDim.x", "blockDim.y", "blockDim.y", "blockDim.x"}, swapXY...),
	},
	{
		name: "a block of one dimension", kernel: "row_per_lane", launch: row{"size": "64x64x64", "grid": "4,2", "block": "512,1"},
		spoil: []string{"blockDim.x + threadIdx.x", "16 + threadIdx.x % 16", "blockDim.y + threadIdx.y", "32 + threadIdx.x / 16"},
		kind:  advice.Swap, line: 7, says: "threadIdx.x / 32 for threadIdx.x % 16", fix: []string{"% 16", "/ 32", "/ 16", "% 32"},
	},
	{
		name: "both memories", kernel: "tiled_conflicts", launch: row{"size": "64x64x64", "grid": "2,2"},
		kind: advice.Swap, line: 8, says: "and shared wavefronts would fall", fix: swapXY,
	},
	{
		name: "a transpose", kernel: "transpose",
		kind: advice.Pad, line: 9, says: "declare it 33 long", fix: []string{"[32][32]", "[32][33]"},
	},
	{
		name: "padding that splits merged loads", kernel: "tiled", launch: row{"size": "64x64x64", "grid": "2,2"},
		spoil: []string{"b[y][x] =", "b[x][y] =", "b[k][x]", "b[x][k]"},
		kind:  advice.Pad, line: 9, says: "declare it 33 long", fix: []string{"b[32][32]", "b[32][33]"},
	},
	{
		name: "a stride of several rows", kernel: "register_tiled", launch: row{"size": "128x128x16", "grid": "1,1"},
		spoil: []string{"for (int k = 0;", `_Pragma("unroll 1") for (int k = 0;`}, // or clang would load four k at once, with no conflict
		kind:  advice.Pad, line: 18, says: "i + i / 64 * 1",
		fix: []string{"a[128][8]", "a[1040]", "a[e / 8][e % 8]", "a[e + e / 64]", "a[r0 + i][k]", "a[(r0 + i) * 8 + k + ((r0 + i) * 8 + k) / 64]"},
	},
	{
		name: "a stride within a row", kernel: "register_tiled", launch: row{"size": "128x128x16", "grid": "1,1"},
		spoil: []string{"for (int k = 0;", `_Pragma("unroll 1") for (int k = 0;`}, // or the fix would also change how far ptxas unrolls
		kind:  advice.Pad, line: 18, says: "i + i / 8 * 1",
		fix: []string{"b[8][128]", "b[1152]", "b[e / 128][e % 128]", "b[e + e / 8]", "b[k][c0 + j]", "b[k * 128 + c0 + j + (k * 128 + c0 + j) / 8]"},
	},
	{
		name: "rows of fragments", kernel: "wmma_tiled", launch: row{"size": "128x128x32", "grid": "1,1"},
		kind: advice.Pad, line: 24, says: "declare it 136 long", fix: []string{"b[16][128]", "b[16][136]", "16], 128)", "16], 136)"},
	},
	{
		name: "vectors in an array of floats", kernel: "transpose", launch: row{"size": "32x32x32", "grid": "1,1", "block": "32,1"},
		body: `__shared__ __align__(16) float s[256];
			for (int i = x; i < 256; i += 32) s[i] = A[i];
			__syncthreads();
			for (int j = 0; j < K; j++) {
				int i = x * 8 + j % 2 * 4;
				float4 v = *(float4 *)&s[i];
				C[j * 32 + x] = v.x * v.y * v.z * v.w;
				__syncthreads();
			}`,
		kind: advice.Pad, line: 7, says: "384 floats in all, and change the flat index i into i + i / 8 * 4",
		fix: []string{"s[256]", "s[384]", "s[i]", "s[i + i / 8 * 4]"},
	},
	{
		name: "a row for each thread", kernel: "transpose", launch: row{"size": "128x128x128", "grid": "2,1", "block": "64,1"},
		body: "int r = bx * 64 + x; for (int c = 0; c < N; c++) C[r * N + c] = A[r * N + c] + B[r * N + c];",
		kind: advice.Coalesce, line: 2, says: "row of A, B and C", fix: []string{"r * N + c", "c * N + r"},
	},
	{
		name: "a sum along each thread's row", kernel: "transpose", launch: row{"size": "64x64x128", "grid": "2,1", "block": "32,1"},
		body: "float sum = 0; for (int c = 0; c < K; c++) { sum += A[(bx * 32 + x) * K + c]; } C[bx * 32 + x] = sum;",
		kind: advice.Coalesce, line: 2, says: "stage tiles of the rows",
		fix: []string{"sum += A[(bx * 32 + x) * K + c];", `__shared__ float tile[32][33];
			if (c % 32 == 0) {
				__syncthreads();
				for (int r = 0; r < 32; r++) tile[r][x] = A[(bx * 32 + r) * K + c + x];
				__syncthreads();
			}
			sum += tile[x][c % 32];`},
	},
	{
		name: "a transpose with no tile", kernel: "transpose", launch: row{"size": "64x64x64", "grid": "2,2", "block": "32,32"},
		body: "C[(bx * 32 + x) * N + by * 32 + y] = A[(by * 32 + y) * N + bx * 32 + x];",
		kind: advice.Stage, line: 2, says: "column of C",
		fix: []string{"C[(bx * 32 + x) * N + by * 32 + y] =", "__shared__ float tile[32][33]; tile[y][x] =",
			"bx * 32 + x];", "bx * 32 + x]; __syncthreads(); C[(bx * 32 + y) * N + by * 32 + x] = tile[x][y];"},
	},
	{
		name: "one in blocks of a single row", kernel: "transpose", launch: row{"size": "64x64x64", "grid": "2,64", "block": "32,1"},
		body: "C[(bx * 32 + x) * N + by] = A[by * N + bx * 32 + x];",
		kind: advice.Stage, line: 2, says: "column of C", fixedBlock: "32,32",
		fix: []string{"C[(bx * 32 + x) * N + by] = A[by * N + bx * 32 + x];", `__shared__ float tile[32][33];
			if (by >= 2) return;
			tile[y][x] = A[(by * 32 + y) * N + bx * 32 + x];
			__syncthreads();
			C[(bx * 32 + y) * N + by * 32 + x] = tile[x][y];`},
	},
	{
		name: "lanes down a column that shuffle", kernel: "transpose", launch: row{"size": "32x32x32", "grid": "1,1", "block": "32,32"},
		body: "float v = A[x * N + y]; v += __shfl_xor_sync(~0u, v, 1); C[x * N + y] = v;",
		kind: advice.Stage, line: 2, says: "column of A and C",
		fix: []string{"float v = A[x * N + y];", "__shared__ float tile[32][33]; tile[y][x] = A[y * N + x]; __syncthreads(); float v = tile[x][y];",
			"C[x * N + y] = v;", "tile[x][y] = v; __syncthreads(); C[y * N + x] = tile[y][x];"},
	},
	{
		name: "a sum kept in C", kernel: "column_per_lane", launch: row{"size": "64x64x64", "grid": "2,2"},
		spoil: []string{"sum += A", "C[row * N + col] += A", "fmaf(alpha, sum, beta * C[row * N + col])", "alpha * C[row * N + col]"},
		kind:  advice.Accumulate, line: 7, says: "element of C",
		fix: []string{"sum = 0", "sum = C[row * N + col]", "C[row * N + col] += A", "sum += A", "alpha * C[row * N + col]", "alpha * sum"},
	},
	{
		name: "no tile", kernel: "column_per_lane", launch: row{"size": "64x64x64", "grid": "2,2"},
		kind: advice.Reuse, line: 7, says: "elements of B 32 times",
		fix: []string{"for (int k = 0; k < K; k++) sum += A[row * K + k] * B[k * N + col];", `__shared__ float b[64][32];
			for (int k = threadIdx.y; k < K; k += 32) b[k][threadIdx.x] = B[k * N + col];
			__syncthreads();
			for (int k = 0; k < K; k++) sum += A[row * K + k] * b[k][threadIdx.x];`},
	},
	{
		name: "neighbours one by one", kernel: "register_tiled", launch: row{"size": "128x128x16", "grid": "1,1"},
		kind: advice.Vectorize, line: 24, says: "neighbouring elements of C",
		fix: []string{
			"j++) {\n      float *c = C + (r0 + i) * N + c0 + j;", "j += 4) { float4 *c = (float4 *)(C + (r0 + i) * N + c0 + j), v = *c;",
			"*c = fmaf(alpha, sum[i][j], beta * *c);", `float *x = &v.x;
				for (int e = 0; e < 4; e++) x[e] = fmaf(alpha, sum[i][j + e], beta * x[e]);
				*c = v;`,
		},
	},
}

func build(t *testing.T, source string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs a compiler")
	}
	compiler, err := toolchain.Choice("").Find(t.Context())
	if err != nil {
		t.Skip(err)
	}
	file := filepath.Join(t.TempDir(), "kernel.cu")
	check(t, os.WriteFile(file, []byte(source), 0o600))
	result, err := compiler.Compile(t.Context(), toolchain.Request{File: file})
	check(t, err)
	if len(result.Findings) > 0 {
		t.Fatal(result.Findings)
	}
	return result.PTX
}

func TestTakingAdviceGivesThePromisedCount(t *testing.T) {
	for _, c := range adviceCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := firstRow(t, c.kernel)
			maps.Copy(r, c.launch)
			source := strings.NewReplacer(c.spoil...).Replace(readFile(t, c.kernel+".cu"))
			if c.body != "" {
				source = fmt.Sprintf(frame, c.body)
			}
			spoiled := workloadOf(t, r, build(t, source))
			all, hash := spoiled.advise(t)
			i := slices.IndexFunc(all, func(a advice.Advice) bool { return a.Kind == c.kind && strings.Contains(a.Message, c.says) })
			if i < 0 || all[i].Line != c.line {
				t.Fatalf("no advice at line %d says %q: %+v", c.line, c.says, all)
			}

			r["block"] = cmp.Or(c.fixedBlock, r["block"])
			result, fixedHash := workloadOf(t, r, build(t, strings.NewReplacer(c.fix...).Replace(source))).run(t, devicetest.Simulator(t))
			if fixedHash != hash {
				t.Error("the fix changed the result")
			}
			if got := total(result.Profile, all[i].Unit); math.Abs(float64(got-all[i].After)) > 0.02*float64(all[i].Before) {
				t.Errorf("%s\nIn fact there are %d.", all[i].Message, got)
			}
		})
	}
}

// Each kernel's lanes walk down a column, but a swap would change what it computes.
func TestNoSwapWhereLanesMatter(t *testing.T) {
	for uses, swaps := range map[string]bool{
		"v = 2 * v":                     true,
		"v = __ballot_sync(~0u, v > 0)": false,
		"__syncwarp()":                  false,
		`int lane; asm("mov.u32 %0, %%laneid;" : "=r"(lane)); v += lane`:                 false,
		`asm volatile("bar.sync %0, 128;" :: "r"(1 + y / 4))`:                            false,
		"volatile __shared__ float s[1024]; s[y * 32 + x] = v; v += s[y * 32 + (x ^ 1)]": false,
	} {
		r := firstRow(t, "transpose")
		maps.Copy(r, row{"size": "32x32x32", "grid": "1,1", "block": "32,32"})
		all, _ := workloadOf(t, r, build(t, fmt.Sprintf(frame, "float v = A[x * N + y]; "+uses+"; C[x * N + y] = v;"))).advise(t)
		if len(all) != 1 || (all[0].Kind == advice.Swap) != swaps {
			t.Errorf("%s: %+v", uses, all)
		}
	}
}

func TestGoodKernelsGetNoAdvice(t *testing.T) {
	for _, kernel := range []string{"tiled", "guarded_12", "padded_33", "dynamic_width", "column_of_results", "smem-tiled", "warp-tiled", "wmma"} {
		r := firstRow(t, kernel)
		if all, _ := workloadOf(t, r, "").advise(t); len(all) > 0 {
			t.Errorf("%s: %+v", kernel, all)
		}
	}
}

func firstRow(t *testing.T, kernel string) row {
	t.Helper()
	rows := readTable(t, countersFile).rows
	return rows[slices.IndexFunc(rows, func(r row) bool { return r["kernel"] == kernel })]
}

func (w workload) advise(t *testing.T) (all []advice.Advice, hash string) {
	t.Helper()
	counted, hash := w.run(t, devicetest.Simulator(t))
	w.Trace = new(advice.Window(w.Block, counted.Profile))
	traced, _ := w.run(t, devicetest.Simulator(t))
	return advice.For(card.H100().Properties, advice.Run{Block: w.Block, Profile: counted.Profile, Trace: traced.Trace}), hash
}

func total(p *access.Profile, unit string) (sum int64) {
	for _, tally := range p.Tallies {
		if (tally.Space == ptx.Global) == (unit == "sectors") {
			sum += tally.Cost
		}
	}
	return sum
}
