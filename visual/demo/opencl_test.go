package demo_test

import (
	"context"
	"errors"
	"testing"

	"warpstep/kernels/hetero"
	"warpstep/kernels/hetero/opencl"
	"warpstep/kernels/problem/gemm"
	"warpstep/visual/demo"
	"warpstep/visual/internal/screentest"
)

func withOpenCL(t *testing.T, m demo.Machine, chart hetero.Chart, failure error) *screentest.Driver {
	t.Helper()
	screen, err := demo.New(demo.Options{
		Recorded: recorded, OpenCL: func(context.Context, hetero.Options) (*hetero.Chart, error) { return &chart, failure },
	})
	if err != nil {
		t.Fatal(err)
	}
	return screentest.New(t, screen.On(m))
}

func TestLockstepInOpenCL(t *testing.T) {
	m, chart := simulator(t), hetero.Chart{Setting: hetero.Setting{Verified: true}}
	for i, name := range opencl.Kernels {
		speed := hetero.Speed{GFLOPS: float64(40 + 160*i)}
		chart.Results = append(chart.Results, hetero.Point{Family: hetero.OnOpenCL, Kernel: name, Size: gemm.Cube(1024), Speed: speed})
	}
	d := withOpenCL(t, m, chart, nil).Shows("measured in OpenCL, on this GPU", "200 GFLOP/s 5.0×").Lacks("recorded")
	d.Press("5").Resize(200, 50).Shows("recorded on Test card").Lacks("OpenCL")

	withOpenCL(t, &fakeCard{Machine: m}, chart, nil).Shows("measured on this Fake").Lacks("OpenCL")
	withOpenCL(t, m, chart, opencl.ErrNoOpenCL).Shows("recorded on Test card").Lacks("OpenCL")
	withOpenCL(t, m, chart, errors.New("the driver is broken")).Shows("the driver is broken")
	chart.Verified, chart.Mistake = false, "C is wrong"
	withOpenCL(t, m, chart, nil).Shows("C is wrong").Lacks("GFLOP/s")
}
