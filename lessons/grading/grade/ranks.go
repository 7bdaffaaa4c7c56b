package grade

import (
	"cmp"
	"context"
	"os"
	"slices"

	"warpstep/sim/card"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/program"
	"warpstep/kernels/program/mpi"
	"warpstep/kernels/program/mpi/standin"
	"warpstep/kernels/run/load"
	"warpstep/lessons/grading/assignment"
	"warpstep/sim"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// provideMPI puts the stand-in's mpi.h where this process's compilers will find it.
func (j *judge) provideMPI() error {
	j.runtime = standin.Runtime()
	dir, err := os.MkdirTemp("", "mpi-") // within the scratch folder
	if err != nil {
		return err
	}
	return cmp.Or(assignment.Files{"mpi.h": standin.Header}.Write(dir), os.Setenv("CPATH", dir))
}

// runRanks deals the problem's blocks out to the ranks' own devices, and collects them afterwards.
func (s *staged) runRanks(ctx context.Context, p *load.Program, ranks int, options program.Options) (*program.Report, error) {
	grid, stages, devices := mpi.GridOf(ranks), make([]*staged, ranks), make([]device.Device, ranks)
	for rank := range ranks {
		own := &staged{Device: sim.New(card.H100()), exam: s.exam, marked: s.marked}
		defer own.Close()
		var err error
		if own.operands, err = s.operands.Place(own.Device); err == nil {
			err = copyBlocks(own, s, grid, rank)
		}
		if err != nil {
			return nil, err
		}
		stages[rank], devices[rank] = own, own
	}
	reports, err := standin.Run(ctx, p, devices, options)
	if err != nil {
		return nil, err
	}
	all := &program.Report{Report: reports[0].Report, ExitStatus: new(0)}
	all.Findings, all.Report.Launches = nil, nil
	for rank, r := range reports {
		if err := copyBlocks(s, stages[rank], grid, rank); err != nil {
			return nil, err
		}
		all.Report.Launches = append(all.Report.Launches, stages[rank].launches...)
		if r.Signal == killed {
			all.Signal = killed
		}
		if all.ExitStatus != nil && (r.ExitStatus == nil || *r.ExitStatus != 0) {
			all.ExitStatus = r.ExitStatus
		}
		for _, f := range r.Findings {
			if !slices.ContainsFunc(all.Findings, func(seen finding.Finding) bool { return seen.Kind == f.Kind && seen.SameLine(f.Position) }) {
				f.Message = "On " + mpi.Name([]int{rank}) + ": " + f.Message
				all.Findings = append(all.Findings, f)
			}
		}
	}
	return all, nil
}

// copyBlocks copies a rank's block of each matrix.
func copyBlocks(to, from *staged, grid mpi.Grid, rank int) error {
	for _, matrix := range gemm.Matrices {
		rows, columns := from.operands.Size.Shape(matrix)
		b, element := grid.Block(rank, rows, columns), from.operands.Signature.Element(matrix).Bytes()
		data := make([]byte, b.Columns*element)
		for row := b.Row; row < b.Row+b.Rows && len(data) > 0; row++ {
			offset := device.Ptr((row*columns + b.Column) * element)
			if err := cmp.Or(from.Read(data, from.operands.Pointer(matrix)+offset), to.Write(to.operands.Pointer(matrix)+offset, data)); err != nil {
				return err
			}
		}
	}
	return nil
}
