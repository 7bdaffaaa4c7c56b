package builtin_test

import (
	"fmt"
	"math"
	"testing"

	"warpstep/kernels/builtin"
	"warpstep/kernels/internal/devicetest"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/device"
)

// sizes reach each way in which a tile can meet a matrix.
var sizes = []gemm.Size{
	{M: 1, N: 1, K: 1},
	{M: 100, N: 77, K: 53},   // no whole tile, and no row aligned
	{M: 128, N: 128, K: 128}, // only whole tiles
	{M: 131, N: 136, K: 72},  // aligned rows, cut tiles
	{M: 129, N: 131, K: 80},  // only A aligned
	{M: 130, N: 132, K: 67},  // only B and C aligned, and only for floats
}

func TestEverySize(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev device.Device) {
		t.Helper()
		for _, g := range builtin.GEMMs() {
			t.Run(g.Name, func(t *testing.T) {
				built := g.Target()
				for _, size := range sizes {
					solve(t, dev, built, gemm.Problem.Instance(size.Generic(), built.Signature, problem.Exact, 1))
				}
			})
		}
	})
}

func TestThePatternsAtTheirCases(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev device.Device) {
		t.Helper()
		for _, g := range builtin.All()[len(builtin.Names()):] {
			t.Run(g.Name, func(t *testing.T) {
				built := g.Target()
				for _, size := range g.Problem.Cases {
					solve(t, dev, built, g.Problem.Instance(size, built.Signature, problem.Exact, 1))
				}
			})
		}
	})
}

func TestBetaZeroDoesNotReadC(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev device.Device) {
		t.Helper()
		for _, name := range builtin.Names() {
			built, _ := builtin.Lookup(name)
			for _, size := range []gemm.Size{{M: 37, N: 41, K: 5}, {M: 37, N: 40, K: 5}} {
				t.Run(fmt.Sprint(name, "/", size), func(t *testing.T) { solveOverNaN(t, dev, built, size) })
			}
		}
	})
}

func TestDynamicTileTakesAnyTile(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev device.Device) {
		t.Helper()
		built, _ := builtin.Lookup("dynamic-tile")
		for _, tile := range []int{1, 7, 22} {
			built.Plan = func(size problem.Size, _ device.Properties) ([]target.Launch, error) {
				return []target.Launch{builtin.DynamicTileLaunch(gemm.SizeOf(size), tile)}, nil
			}
			solve(t, dev, built, gemm.Problem.Instance(gemm.Size{M: 25, N: 30, K: 23}.Generic(), built.Signature, problem.Exact, 1))
		}
	})
}

func solve(t *testing.T, dev device.Device, built *target.Target, p *problem.Instance) {
	t.Helper()
	operands := upload(t, dev, p)
	launchPlan(t, dev, built, operands)
	outcome, err := operands.Verify(t.Context())
	check(t, err)
	if outcome.Mistake != nil {
		t.Errorf("%v: %s", p.Size, outcome.Mistake.Message)
	}
}

func solveOverNaN(t *testing.T, dev device.Device, built *target.Target, size gemm.Size) {
	t.Helper()
	p := gemm.Problem.Instance(size.Generic(), built.Signature, problem.Exact, 1)
	p.Inputs = scaled{p.Inputs, 0.5}
	at := func(matrix problem.Role, row, column int) float64 {
		var value [1]float64
		p.Fill(value[:], problem.Arg{Role: matrix}, row, column)
		return value[0]
	}
	operands := upload(t, dev, p)
	element := built.Signature.Element(gemm.C)
	raw, got := make([]byte, size.M*size.N*element.Bytes()), make([]float64, size.M*size.N)
	check(t, dev.Fill(operands.Array(gemm.C).At, math.MaxUint8, len(raw)))
	launchPlan(t, dev, built, operands)
	check(t, dev.Read(raw, operands.Array(gemm.C).At))
	element.Decode(got, raw)
	for i, value := range got {
		var sum float64
		for k := range size.K {
			sum += at(gemm.A, i/size.N, k) * at(gemm.B, k, i%size.N)
		}
		if value != 0.5*sum {
			t.Fatalf("element %d is %v, not %v", i, value, 0.5*sum)
		}
	}
}

// scaled has an alpha, and a beta of 0.
type scaled struct {
	problem.Inputs
	alpha float64
}

func (s scaled) Scalar(role problem.Role) float64 {
	return map[problem.Role]float64{gemm.Alpha: s.alpha}[role]
}

func upload(t *testing.T, dev device.Device, p *problem.Instance) *problem.Operands {
	t.Helper()
	operands, err := p.Place(dev)
	check(t, err)
	t.Cleanup(func() { check(t, operands.Free()) })
	check(t, operands.Upload(t.Context()))
	return operands
}

// launchPlan runs the target's plan, which must bring no finding.
func launchPlan(t *testing.T, dev device.Device, built *target.Target, operands *problem.Operands) {
	t.Helper()
	module, err := dev.Load(built.PTX)
	check(t, err)
	defer module.Close()
	plan, err := built.Plan(operands.Size, dev.Properties())
	check(t, err)
	bound, err := target.Bind(plan, dev, operands)
	check(t, err)
	defer func() { check(t, bound.Free()) }()
	for _, index := range target.Order(plan) {
		result, err := module.Launch(t.Context(), bound.Calls[index])
		check(t, err)
		for _, f := range result.Findings {
			t.Errorf("%v: %s:%d: %s: %s", operands.Size, f.File, f.Line, f.Kind, f.Message)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
