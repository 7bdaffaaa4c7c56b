package builtin_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/builtin"
	"warpstep/kernels/gpu"
	"warpstep/kernels/internal/devicetest"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// eachHopperVariant plans for a card with so many SMs, and runs on this one.
func eachHopperVariant(t *testing.T, size gemm.Size, sms int, test func(*testing.T, *target.Target)) {
	t.Helper()
	card := card.H100().Properties
	card.SMs = sms
	for _, name := range []string{"wgmma", "split-fp32"} {
		built, _ := builtin.Lookup(name)
		for _, v := range built.Variants(size.Generic(), card) {
			built.Plan = func(problem.Size, device.Properties) ([]target.Launch, error) { return v.Launches, nil }
			t.Run(fmt.Sprint(name, ":", v.Name, " at ", size.Flag()), func(t *testing.T) { test(t, built) })
		}
	}
}

func TestEveryHopperVariant(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	devicetest.Each(t, func(t *testing.T, dev device.Device) {
		t.Helper()
		for size, sms := range map[gemm.Size]int{
			{M: 136, N: 264, K: 136}: 1, // one block takes every tile, and goes round its ring
			{M: 65, N: 67, K: 261}:   4, // A and B are repacked, and K is split unevenly
		} {
			eachHopperVariant(t, size, sms, func(t *testing.T, built *target.Target) {
				t.Helper()
				solve(t, dev, built, gemm.Problem.Instance(size.Generic(), built.Signature, problem.Exact, 1))
			})
		}
		wgmma, _ := builtin.Lookup("wgmma")
		solve(t, dev, wgmma, gemm.Problem.Instance(gemm.Size{M: 1100, N: 72, K: 8}.Generic(), wgmma.Signature, problem.Exact, 1)) // two bands of tiles
		solveOverNaN(t, dev, wgmma, gemm.Size{M: 20, N: 24, K: 4096})
	})
}

func TestHopperVariantsRepeatTheirBitsOnAGPU(t *testing.T) {
	dev := devicetest.GPU(t)
	for _, size := range []gemm.Size{{M: 2100, N: 2051, K: 1000}, {M: 200, N: 136, K: 9001}} {
		eachHopperVariant(t, size, dev.Properties().SMs, func(t *testing.T, built *target.Target) {
			t.Helper()
			solve(t, dev, built, gemm.Problem.Instance(size.Generic(), built.Signature, problem.Exact, 1))
			operands := upload(t, dev, gemm.Problem.Instance(size.Generic(), built.Signature, problem.Random, 1))
			var results [2][]byte
			for i := range results {
				check(t, operands.Reset(t.Context()))
				launchPlan(t, dev, built, operands)
				results[i] = make([]byte, 4*size.M*size.N)
				check(t, dev.Read(results[i], operands.Array(gemm.C).At))
			}
			if !bytes.Equal(results[0], results[1]) {
				t.Error("two runs differ")
			}
		})
	}
}

func TestHopperDefaults(t *testing.T) {
	built, _ := builtin.Lookup("wgmma")
	for size, want := range map[gemm.Size]string{
		gemm.Cube(512):              "64x64 gemm_64x64",
		gemm.Cube(4096):             "128x256 gemm_128x256",
		{M: 8192, N: 128, K: 8192}:  "64x128 gemm_64x128",
		{M: 128, N: 128, K: 65536}:  "64x64/33 gemm_64x64 reduce",
		{M: 4095, N: 4096, K: 4093}: "128x256 repack gemm_128x256",
		{M: 4095, N: 4097, K: 4093}: "128x192 repack gemm_128x192",
	} {
		v := built.Variants(size.Generic(), card.H100().Properties)[0]
		words := []string{v.Name}
		for _, index := range target.Order(v.Launches) {
			words = append(words, v.Launches[index].Kernel)
		}
		if got := strings.Join(words, " "); got != want {
			t.Errorf("%v gets %s, not %s", size, got, want)
		}
	}
}

// floats is a product of given matrices, with alpha 1 and beta 0.
type floats struct {
	*problem.Operands
	dev  device.Device
	a, b []float32
}

func placeFloats(t *testing.T, dev device.Device, size gemm.Size, a, b []float32) floats {
	t.Helper()
	p := gemm.Problem.Instance(size.Generic(), gemm.Course(problem.Float), problem.Random, 1)
	p.Inputs = scaled{p.Inputs, 1}
	operands, err := p.Place(dev)
	check(t, err)
	t.Cleanup(func() { check(t, operands.Free()) })
	for matrix, values := range map[problem.Role][]float32{gemm.A: a, gemm.B: b} {
		raw, err := binary.Append(nil, binary.LittleEndian, values)
		check(t, err)
		check(t, dev.Write(operands.Array(matrix).At, raw))
	}
	return floats{operands, dev, a, b}
}

func (f floats) row(t *testing.T, row int) []float64 {
	t.Helper()
	raw, values := make([]byte, 4*f.Size.At(1)), make([]float64, f.Size.At(1))
	check(t, f.dev.Read(raw, f.Array(gemm.C).At+device.Ptr(row*len(raw))))
	problem.Float.Decode(values, raw)
	return values
}

// worstError is over C's first and last rows, relative to the sum of the terms' magnitudes.
func (f floats) worstError(t *testing.T) (worst float64) {
	t.Helper()
	n, depth := f.Size.At(1), f.Size.At(2)
	for _, row := range []int{0, f.Size.At(0) - 1} {
		sums, magnitudes := make([]float64, n), make([]float64, n)
		for k, a := range f.a[row*depth:][:depth] {
			for column, b := range f.b[k*n:][:n] {
				term := float64(a) * float64(b)
				sums[column], magnitudes[column] = sums[column]+term, magnitudes[column]+math.Abs(term)
			}
		}
		for column, got := range f.row(t, row) {
			worst = max(worst, math.Abs(got-sums[column])/magnitudes[column])
		}
	}
	return worst
}

var spreads = map[string]func(*rand.Rand) float64{
	"signed":         func(r *rand.Rand) float64 { return 2*r.Float64() - 1 },
	"positive":       (*rand.Rand).Float64,
	"widely ranging": func(r *rand.Rand) float64 { return math.Ldexp(2*r.Float64()-1, r.IntN(81)-40) },
}

func TestSplitFP32IsAsAccurateAsCUBLAS(t *testing.T) {
	dev := devicetest.GPU(t)
	built, _ := builtin.Lookup("split-fp32")
	for _, side := range []int{1024, 4096, 8192} {
		for name, draw := range spreads {
			t.Run(fmt.Sprint(side, " ", name), func(t *testing.T) {
				values, r := make([]float32, 2*side*side), rand.New(rand.NewPCG(1, 2))
				for i := range values {
					values[i] = float32(draw(r))
				}
				f := placeFloats(t, dev, gemm.Cube(side), values[:side*side], values[side*side:])
				launchPlan(t, dev, built, f.Operands)
				ours := f.worstError(t)
				check(t, dev.Multiply(t.Context(), gpu.GEMM{
					M: side, N: side, K: side, Alpha: 1, Input: ptx.F32, A: f.Array(gemm.A).At, B: f.Array(gemm.B).At, C: f.Array(gemm.C).At,
				}))
				theirs := f.worstError(t)
				if t.Logf("%.1e against cuBLAS's %.1e", ours, theirs); !(ours <= theirs) {
					t.Fail()
				}
			})
		}
	}
}

func TestSplitFP32KeepsEveryBitAndInfinity(t *testing.T) {
	inf := float32(math.Inf(1))
	devicetest.Each(t, func(t *testing.T, dev device.Device) {
		t.Helper()
		built, _ := builtin.Lookup("split-fp32")
		b := []float32{1 + 0x1p-23, -math.Pi, math.MaxFloat32, -0x1.fffffep-100, inf, -inf}
		for _, a := range []float32{1, -0.5, inf} {
			f := placeFloats(t, dev, gemm.Size{M: 1, N: len(b), K: 1}, []float32{a}, b)
			launchPlan(t, dev, built, f.Operands)
			if got := f.row(t, 0); !slices.EqualFunc(got, b, func(c float64, b float32) bool { return c == float64(a*b) }) {
				t.Errorf("%v times %v is %v", a, b, got)
			}
		}
	})
}
