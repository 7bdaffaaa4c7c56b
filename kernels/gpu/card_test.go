package gpu_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"testing"

	"warpstep/kernels/builtin"
	"warpstep/kernels/gpu"
	"warpstep/kernels/internal/devicetest"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/sim/device"
	"warpstep/sim/finding"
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

// poke stores its second argument at the far end of 60,000 bytes of dynamic shared
// memory, and copies it from there to its first.
const poke = `.version 8.4
.target sm_75
.address_size 64
.extern .shared .align 4 .b8 room[];
.visible .entry poke(.param .u64 to, .param .u32 value) .maxntid 64, 1, 1 {
	.reg .b32 %r; .reg .b64 %to;
	ld.param.u64 %to, [to];
	ld.param.u32 %r, [value];
	st.volatile.shared.u32 [room+59996], %r;
	ld.volatile.shared.u32 %r, [room+59996];
	st.global.u32 [%to], %r;
	ret;
}`

func TestLaunch(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev device.Device) {
		t.Helper()
		at, one := must(dev.Alloc(device.Buffer{Name: "to", Bytes: 6})), device.Dim3{X: 1, Y: 1, Z: 1}
		check(dev.Fill(at, 9, 6))
		module := must(dev.Load(ptx.NewCode(poke)))
		launch := device.Launch{Kernel: "poke", Grid: one, Block: one, SharedBytes: 60_000, Args: [][]byte{binary.LittleEndian.AppendUint64(nil, uint64(at)), {1, 2, 3, 4}}}
		result, got := must(module.Launch(t.Context(), launch)), make([]byte, 6)
		check(dev.Read(got, at))
		if len(result.Findings) > 0 || !bytes.Equal(got, []byte{1, 2, 3, 4, 9, 9}) {
			t.Errorf("got %v and %v", got, result.Findings)
		}

		tooWide, tooLarge := launch, launch
		tooWide.Block.X, tooLarge.SharedBytes = 65, 1<<20
		for _, illegal := range []device.Launch{tooWide, tooLarge} {
			if result := must(module.Launch(t.Context(), illegal)); !result.Stopped || result.Findings[0].Kind != finding.Launch {
				t.Errorf("%+v gave %+v", illegal, result)
			}
		}
		if _, err := dev.Alloc(device.Buffer{Name: "huge", Bytes: 1 << 42}); !errors.Is(err, device.ErrOutOfMemory) {
			t.Errorf("4 TiB gave %v", err)
		}
	})
}

func TestCUBLAS(t *testing.T) {
	dev := devicetest.GPU(t)
	t.Log("cuBLAS", must(dev.CUBLAS()))
	for _, element := range []problem.Element{problem.Float, problem.Double, problem.Half, problem.BFloat16} {
		operands := must(gemm.Problem.Instance(gemm.Size{M: 100, N: 77, K: 53}.Generic(), gemm.Course(element), problem.Exact, 1).Place(dev))
		check(operands.Upload(t.Context()))
		check(dev.Multiply(t.Context(), *gemm.Problem.Baseline(operands)))
		if mistake := must(operands.Verify(t.Context())).Mistake; mistake != nil {
			t.Errorf("%v: %s", element, mistake.Message)
		}
	}
}

func TestCUBLASKeepsEveryBitOfFP32(t *testing.T) {
	dev := devicetest.GPU(t)
	const side = 1024
	a, identity := make([]float32, side*side), make([]float32, side*side)
	for i := range a {
		a[i] = 1 + float32(i)*0x1p-23
	}
	for i := range side {
		identity[i*side+i] = 1
	}
	want, got := must(binary.Append(nil, binary.LittleEndian, a)), must(binary.Append(nil, binary.LittleEndian, identity))
	upload := func(contents []byte) device.Ptr {
		at := must(dev.Alloc(device.Buffer{Bytes: len(contents)}))
		check(dev.Write(at, contents))
		return at
	}
	product := gpu.GEMM{M: side, N: side, K: side, Alpha: 1, A: upload(want), B: upload(got), C: upload(got), Input: ptx.F32}
	check(dev.Multiply(t.Context(), product))
	check(dev.Read(got, product.C))
	if !bytes.Equal(got, want) {
		t.Error("A·I is not A")
	}
}

func TestTime(t *testing.T) {
	dev := devicetest.GPU(t)
	target, size := builtin.GEMMs()[0].Target(), gemm.Cube(512)
	operands := must(gemm.Problem.Instance(size.Generic(), target.Signature, problem.Random, 1).Place(dev))
	check(operands.Upload(t.Context()))
	l := must(target.Plan(size.Generic(), dev.Properties()))[0]
	step := gpu.Step{Module: must(dev.Load(target.PTX)), Launch: device.Launch{Kernel: l.Kernel, Grid: l.Grid, Block: l.Block, Args: operands.Args()}}
	jobs := []gpu.Job{{Steps: []gpu.Step{step}}, {CUBLAS: new(*gemm.Problem.Baseline(operands))}}

	timings := must(dev.Time(t.Context(), gpu.Schedule{Rounds: 3}, jobs...))
	if len(timings) != 2 || len(timings[0]) != 3 || len(timings[1]) != 3 || timings[0][0] <= 0 || timings[1][0] <= 0 {
		t.Errorf("got %v", timings)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := dev.Time(ctx, gpu.Schedule{}, jobs...); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled timing gave %v", err)
	}
}
