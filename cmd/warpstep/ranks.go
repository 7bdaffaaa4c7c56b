package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"warpstep/kernels/launch"
	"warpstep/kernels/program/mpi"
	"warpstep/kernels/run/load"
)

// rankFlags are those of an MPI program. Each is 0 if not given.
type rankFlags struct {
	ranks    int
	patience time.Duration
}

func (f *rankFlags) register(cmd *cobra.Command) {
	cmd.Flags().Func("ranks", "run an MPI program on `N` ranks of this machine", func(text string) (err error) {
		if f.ranks, err = strconv.Atoi(text); err != nil || f.ranks < 1 || f.ranks > mpi.MaxRanks {
			return fmt.Errorf("give a number from 1 to %d", mpi.MaxRanks)
		}
		return nil
	})
	usage := fmt.Sprintf("end an MPI program that calls neither CUDA nor MPI for this `TIME` (default %v)", mpi.DefaultPatience)
	cmd.Flags().Func("patience", usage, func(text string) (err error) {
		if f.patience, err = time.ParseDuration(text); err != nil || f.patience < time.Second {
			return errors.New("give a second or more, with its unit: 30s, 10m or 2h")
		}
		return nil
	})
}

func (f *rankFlags) given() bool { return *f != rankFlags{} }

func (p programCall) usesMPI() bool {
	return p.function == nil && slices.ContainsFunc(p.files, load.UsesMPI)
}

// run starts the ranks, unless a launcher has started this process as one of them.
func (f *rankFlags) run(ctx context.Context, p programCall, out *output) error {
	if err := p.check(); err != nil {
		return err
	}
	job := mpi.Job{Request: p.request(), Ranks: max(f.ranks, 1), On: p.device(), Card: p.card, Compiler: p.compiler, Patience: f.patience}
	options := p.options(out.programOutput())
	conclude := func(r *launch.Report) error { return p.conclude(r, out) }
	var err error
	switch launched := mpi.Launched(); {
	case launched > 1 && f.ranks > 0 && f.ranks != launched:
		return fmt.Errorf("the launcher started %d ranks, so leave out --ranks %d", launched, f.ranks)
	case launched > 1 || launched == 1 && f.ranks == 0:
		if err = mpi.RunRank(ctx, job, options, conclude); errors.Is(err, mpi.ErrUnfinished) {
			return errFault
		}
	default:
		var r *launch.Report
		if r, err = mpi.Run(ctx, job, options); err == nil {
			return conclude(r)
		}
	}
	if rejected, ok := errors.AsType[*load.RejectedError](err); ok {
		return conclude(mpi.Alone(launch.Refused(launch.Sim, rejected.Target, rejected.Findings)))
	}
	return err
}
