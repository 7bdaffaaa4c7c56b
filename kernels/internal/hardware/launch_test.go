package hardware

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"slices"
	"testing"

	"warpstep/kernels/builtin"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

const countersFile = "counters.tsv"

var elements = map[string]problem.Element{"float": problem.Float, "double": problem.Double, "half": problem.Half, "int": problem.Int}

// workload is a row of the counters' table, ready to launch.
type workload struct {
	device.Launch
	ptx    string
	size   gemm.Size
	inputs problem.Element
}

// workloadOf launches the given PTX or, if that is empty, the row's own. A row
// without a grid names a built-in kernel.
func workloadOf(t *testing.T, r row, text string) workload {
	t.Helper()
	size, err := gemm.ParseSize(r["size"])
	check(t, err)
	w := workload{ptx: text, size: size, inputs: elements[r["inputs"]]}
	if builtin, ok := builtin.Lookup(r["kernel"]); ok && r["grid"] == "-" {
		plan, err := builtin.Plan(size.Generic(), card.H100().Properties)
		check(t, err)
		w.ptx, w.Kernel, w.Grid, w.Block, w.SharedBytes = builtin.PTX.Text, plan[0].Kernel, plan[0].Grid, plan[0].Block, plan[0].SharedBytes
		return w
	}
	if text == "" {
		w.ptx = readFile(t, r["kernel"]+".ptx")
	}
	module, err := ptx.Parse(w.ptx)
	check(t, err)
	w.Kernel = module.Functions[slices.IndexFunc(module.Functions, func(f *ptx.Function) bool { return f.Kernel })].Name
	grid, block := r.numbers(t, "grid"), r.numbers(t, "block")
	w.Grid, w.Block = device.Dim3{X: grid[0], Y: grid[1], Z: 1}, device.Dim3{X: block[0], Y: block[1], Z: 1}
	w.SharedBytes = r.numbers(t, "shared_bytes")[0]
	return w
}

// run launches the kernel once on fresh inputs, and hashes C's bytes.
func (w workload) run(t *testing.T, d device.Device) (result *device.Result, hash string) {
	t.Helper()
	in, size := w.inputs, w.size
	out := in
	if in == problem.Half {
		out = problem.Float
	}
	alpha, beta := 1.5, 0.75
	if out.Integer() {
		alpha, beta = 2, 3
	}
	a := upload(t, d, "A", noise(in, size.M*size.K, 1))
	b := upload(t, d, "B", noise(in, size.K*size.N, 2))
	bytesOfC := noise(out, size.M*size.N, 3)
	c := upload(t, d, "C", bytesOfC)
	w.Args = [][]byte{
		encode(problem.Int, float64(size.M)), encode(problem.Int, float64(size.N)), encode(problem.Int, float64(size.K)),
		encode(out, alpha), pointer(a), pointer(b), encode(out, beta), pointer(c),
	}
	result = run(t, d, w.ptx, w.Launch)
	check(t, d.Read(bytesOfC, c))
	digest := fnv.New64a()
	digest.Write(bytesOfC)
	return result, fmt.Sprintf("%016x", digest.Sum64())
}

func run(t *testing.T, d device.Device, text string, launch device.Launch) *device.Result {
	t.Helper()
	module, err := d.Load(ptx.NewCode(text))
	check(t, err)
	defer module.Close()
	result, err := module.Launch(t.Context(), launch)
	check(t, err)
	if result.Stopped {
		t.Fatalf("the launch stopped: %+v", result.Findings)
	}
	return result
}

// noise is uniform in [-1, 1), or for integers in (-256, 256).
func noise(element problem.Element, count int, seed uint32) []byte {
	values := make([]float64, count)
	for i := range values {
		seed = seed*1664525 + 1013904223
		if values[i] = float64(int32(seed)/256) * 0x1p-23; element.Integer() {
			values[i] = float64(int(values[i] * 256))
		}
	}
	return encode(element, values...)
}

func encode(element problem.Element, values ...float64) []byte {
	encoded := make([]byte, len(values)*element.Bytes())
	element.Encode(encoded, values)
	return encoded
}

func pointer(p device.Ptr) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(p)) }

func upload(t *testing.T, d device.Device, name string, data []byte) device.Ptr {
	t.Helper()
	p, err := d.Alloc(device.Buffer{Name: name, Bytes: len(data)})
	check(t, err)
	check(t, d.Write(p, data))
	return p
}
