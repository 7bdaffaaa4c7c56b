package probe_test

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"testing"

	"warpstep/kernels/gpu/probe"
	"warpstep/kernels/internal/devicetest"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// probedSimulator probes kernels as the GPU does, though the simulator has no need to.
type probedSimulator struct {
	device.Device
	arrays []access.Array
	budget int
}

type probedModule struct {
	device.Module
	prober *probe.Prober
	arrays []access.Array
}

func (d *probedSimulator) Alloc(b device.Buffer) (device.Ptr, error) {
	at, err := d.Device.Alloc(b)
	d.arrays = append(d.arrays, access.Array{Name: b.Name, Space: ptx.Global, Base: uint64(at), Bytes: b.Bytes, ElementBytes: b.ElementBytes, Columns: b.Columns})
	return at, err
}

func (d *probedSimulator) Load(code *ptx.Code) (device.Module, error) {
	original, err := d.Device.Load(code)
	prober := probe.New(d.Device, original, code)
	prober.Budget = d.budget
	return probedModule{original, prober, d.arrays}, err
}

func (m probedModule) Launch(ctx context.Context, launch device.Launch) (*device.Result, error) {
	if launch.Trace != nil {
		return m.prober.Trace(ctx, launch, m.arrays)
	}
	result, err := m.prober.Count(ctx, launch, m.arrays)
	if err == nil && !result.Stopped {
		result.Output = must(m.Module.Launch(ctx, launch)).Output
	}
	return result, err
}

// onBoth runs the test with the probe in the simulator, and then on the GPU.
func onBoth(t *testing.T, test func(*testing.T, device.Device)) {
	t.Helper()
	devicetest.Each(t, func(t *testing.T, dev device.Device) {
		t.Helper()
		if dev.Properties().Simulated {
			dev = &probedSimulator{Device: dev, budget: 1 << 16}
		}
		test(t, dev)
	})
}

// workload is a kernel with its inputs in place on a device.
type workload struct {
	device      device.Device
	module      device.Module
	launch      device.Launch
	output      device.Ptr
	outputBytes int
	free        func() error
}

func (w workload) observe(tb testing.TB, with func(*device.Launch)) *device.Result {
	tb.Helper()
	with(&w.launch)
	result := must(w.module.Launch(tb.Context(), w.launch))
	if result.Stopped {
		tb.Fatalf("the launch stopped: %+v", result.Findings)
	}
	return result
}

func (w workload) count(tb testing.TB, sample ...int) *device.Result {
	tb.Helper()
	return w.observe(tb, func(l *device.Launch) { l.Count, l.Sample = true, sample })
}

func (w workload) trace(tb testing.TB, window device.Window) *access.Trace {
	tb.Helper()
	return w.observe(tb, func(l *device.Launch) { l.Trace = &window }).Trace
}

func (w workload) result() []byte {
	contents := make([]byte, w.outputBytes)
	check(w.device.Read(contents, w.output))
	return contents
}

func lookUp(tb testing.TB, dev device.Device, built *target.Target, size gemm.Size) workload {
	tb.Helper()
	operands := must(gemm.Problem.Instance(size.Generic(), built.Signature, problem.Random, 1).Place(dev))
	check(operands.Upload(tb.Context()))
	bound := must(target.Bind(must(built.Plan(size.Generic(), card.H100().Properties)), dev, operands))
	check(bound.ZeroScratch())
	return workload{
		dev, must(dev.Load(built.PTX)), bound.Calls[0],
		operands.Array(gemm.C).At, size.M * size.N * built.Signature.Element(gemm.C).Bytes(),
		func() error { return errors.Join(bound.Free(), operands.Free()) },
	}
}

// style is a launch of one of the kernels in testdata/styles.cu.
type style struct {
	kernel      string
	grid, block device.Dim3
}

func line(x int) device.Dim3 { return device.Dim3{X: x, Y: 1, Z: 1} }

func (s style) on(dev device.Device) workload {
	values, random := make([]float32, 1<<16), rand.New(rand.NewPCG(1, 2))
	for i := range values {
		values[i] = random.Float32() - 0.5
	}
	le := binary.LittleEndian
	contents := must(binary.Append(nil, le, values))
	w := workload{device: dev, outputBytes: len(contents), launch: device.Launch{Kernel: s.kernel, Grid: s.grid, Block: s.block, SharedBytes: 4096}}
	for _, name := range []string{"in", "out"} {
		w.output = must(dev.Alloc(device.Buffer{Name: name, Bytes: len(contents)}))
		check(dev.Write(w.output, contents))
		w.launch.Args = append(w.launch.Args, le.AppendUint64(nil, uint64(w.output)))
	}
	w.launch.Args = append(w.launch.Args, le.AppendUint32(nil, 1001))
	w.module = must(dev.Load(ptx.NewCode(string(must(os.ReadFile("testdata/styles.ptx"))))))
	return w
}
