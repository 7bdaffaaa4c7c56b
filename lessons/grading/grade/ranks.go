package grade

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/program"
	"warpstep/kernels/program/mpi"
	"warpstep/kernels/program/mpi/standin"
	"warpstep/kernels/run/load"
	"warpstep/kernels/toolchain"
	"warpstep/lessons/grading/assignment"
	"warpstep/sim"
	"warpstep/sim/device"
)

// provideMPI writes the stand-in's mpi.h, within the scratch folder.
func (j *judge) provideMPI() error {
	dir, err := os.MkdirTemp("", "mpi-")
	if err != nil {
		return err
	}
	j.mpi = toolchain.ProgramRequest{Runtime: standin.Runtime(), Library: toolchain.Library{Includes: []string{dir}}}
	return assignment.Files{"mpi.h": standin.Header}.Write(dir)
}

// runRanks gives each rank's device only its own blocks of the problem, and gathers them afterwards.
func runRanks(ctx context.Context, p *load.Program, devices []*observed, options program.Options) (*launch.Report, error) {
	simulator := sim.New(assignment.Card)
	defer simulator.Close()
	whole, err := options.Given.Place(simulator)
	if err == nil {
		err = whole.Upload(ctx)
	}
	if err != nil {
		return nil, err
	}
	var mutex sync.Mutex // for the whole
	grid, ranks := mpi.GridOf(len(devices)), make([]standin.Rank, len(devices))
	for rank, d := range devices {
		move := func(to, from *problem.Operands) error {
			mutex.Lock()
			defer mutex.Unlock()
			return copyBlocks(to, from, grid, rank)
		}
		own := *options.Given
		own.Fill = func(o *problem.Operands, _ context.Context) error { return move(o, whole) }
		own.Judge = func(o *problem.Operands, _ context.Context) (*problem.Outcome, error) { return nil, move(whole, o) }
		ranks[rank] = standin.Rank{Device: d, Options: options}
		ranks[rank].Given = &own
	}
	reports, err := standin.Run(ctx, p, ranks)
	if err != nil {
		return nil, err
	}
	all := mpi.Merge(p, reports)
	if slices.ContainsFunc(reports, func(r *launch.Report) bool { return r.ExitStatus == nil }) {
		return all, nil
	}
	outcome, err := options.Given.Judge(whole, ctx)
	if outcome != nil {
		all.Judge(outcome)
	}
	return all, err
}

// copyBlocks copies a rank's block of each array.
func copyBlocks(to, from *problem.Operands, grid mpi.Grid, rank int) error {
	for i, a := range from.Arrays {
		b, element := grid.Block(rank, a.Rows, a.Columns), a.Element.Bytes()
		data := make([]byte, b.Columns*element)
		for row := b.Row; row < b.Row+b.Rows && len(data) > 0; row++ {
			offset := device.Ptr((row*a.Columns + b.Column) * element)
			if err := cmp.Or(from.Memory.Read(data, a.At+offset), to.Memory.Write(to.Arrays[i].At+offset, data)); err != nil {
				return err
			}
		}
	}
	return nil
}
