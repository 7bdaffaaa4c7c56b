package watch_test

import (
	"context"
	"testing"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/patterns"
	"warpstep/kernels/program"
	"warpstep/kernels/run/load"
	"warpstep/kernels/toolchain"
	"warpstep/sim"
	"warpstep/sim/card"
	"warpstep/visual/internal/screentest"
	"warpstep/visual/watch"
)

func TestAProgramsLaunches(t *testing.T) {
	screentest.Slow(t)
	compiler, err := toolchain.Choice("").Find(t.Context())
	if err != nil {
		t.Skip(err)
	}
	built, err := program.Build(t.Context(), compiler, toolchain.ProgramRequest{Files: []string{"../../kernels/program/testdata/programs/tensor-cores/main.cu"}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var kept []*program.Snapshot
	_, err = program.Run(t.Context(), built, sim.New(card.H100()), program.Options{Keep: program.Keep{EachKernel: true, Into: func(s *program.Snapshot) { kept = append(kept, s) }}})
	if err != nil {
		t.Fatal(err)
	}
	var launches []watch.Options
	for _, snapshot := range kept {
		launches = append(launches, watch.Options{Target: snapshot.Target, Open: func(context.Context) (watch.Recorder, error) { return snapshot, nil }})
	}
	d := screentest.New(t, watch.NewLaunches("kernel", launches, 0))
	d.Shows("fill (launch 1)", "kernel 1/2").Press("w").Shows("warp 1")
	d.Press("tab").Shows("product (launch 3)", "kernel 2/2", "warp 0", "reads A[0][0]")
	d.Press("tab").Shows("fill (launch 1)", "warp 1")
	d.Monkey(1, 200)

	launches[1].Elsewhere = 2
	screentest.New(t, watch.NewLaunches("kernel", launches, 1)).Shows("kernel 2/2", "✗ 2 findings elsewhere")
}

// 4,096 inputs and 64 partial sums would both make squares.
func TestAHostFunctionsVectorsAreNoMatrices(t *testing.T) {
	screentest.Slow(t)
	compiler, err := toolchain.Choice("").Find(t.Context())
	if err != nil {
		t.Skip(err)
	}
	const file = "../../lessons/grading/assignment/builtin/reduce/two-launches.cu"
	solve := &program.Function{HostFunction: load.HostFunction{Name: "solve"}, Problem: patterns.Reduce, Signature: patterns.Reduce.Signature(problem.Float)}
	built, err := program.BuildFunction(t.Context(), compiler, toolchain.ProgramRequest{Files: []string{file}}, nil, solve)
	if err != nil {
		t.Fatal(err)
	}
	var first *program.Snapshot
	_, err = program.Run(t.Context(), built, sim.New(card.H100()), program.Options{
		Given: &program.Given{Instance: patterns.Reduce.Instance(problem.SizeOf(4096), solve.Signature, problem.Exact, 1)},
		Keep:  program.Keep{Launch: 1, Into: func(s *program.Snapshot) { first = s }},
	})
	if err != nil {
		t.Fatal(err)
	}
	screen := watch.New(watch.Options{Target: first.Target, Open: func(context.Context) (watch.Recorder, error) { return first, nil }})
	screentest.New(t, screen).Shows("4,096 elements, 32 a row", "64 elements, 32 a row").Lacks("in[0][0]")
}
