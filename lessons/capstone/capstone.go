// Package capstone runs the solution of the last assignment on a real MPI.
package capstone

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/program"
	"warpstep/kernels/program/mpi"
	"warpstep/kernels/scratch"
	"warpstep/kernels/toolchain"
	"warpstep/lessons/grading/assignment"
	"warpstep/lessons/panels"
)

// Runner is a way to run the capstone.
type Runner struct{ Compiler toolchain.Choice }

// OnMPI runs the capstone's solution under mpirun, which needs a compiler too.
func (c Runner) OnMPI(ctx context.Context, size problem.Size, ranks int, on launch.On) (*panels.Exchange, error) {
	capstone, err := assignment.Builtin("cluster")
	if err != nil {
		return nil, err
	}
	dir, remove, err := scratch.Folder()
	if err != nil {
		return nil, err
	}
	defer remove()
	main, solution := filepath.Join(dir, "main.cu"), filepath.Join(dir, capstone.File)
	if err := (assignment.Files{"main.cu": capstone.Files["main.cu"], capstone.File: capstone.Files["solution.cu"]}).Write(dir); err != nil {
		return nil, err
	}
	job := mpi.Job{Request: toolchain.ProgramRequest{Files: []string{main}}, Ranks: ranks, On: on, Compiler: c.Compiler}
	r, err := mpi.Run(ctx, job, program.Options{Args: strings.Fields(fmt.Sprint(size.At(0), size.At(1), size.At(2)))})
	if err != nil {
		return nil, err
	}
	if r.Verdict != launch.Pass {
		return nil, fmt.Errorf("the capstone's solution did not pass: %s, with %d findings", r.Verified, len(r.Findings))
	}
	sent := make([][]launch.Message, ranks)
	for _, m := range r.Messages {
		if m.File == solution {
			sent[m.From] = append(sent[m.From], m)
		}
	}
	return panels.Of(size, r.MPI+", "+cmp.Or(r.Card, "simulator"), sent)
}
