package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"warpstep/kernels/builtin"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/kernels/run/load"
	"warpstep/kernels/run/report"
	"warpstep/sim/finding"
	"warpstep/visual/shell"
	"warpstep/visual/watch"
)

func newViewCommand() *cobra.Command {
	var flags targetFlags
	var against string
	var launch uint
	cmd := &cobra.Command{
		Use:   "view TARGET [FILE...] [-- ARGS]",
		Short: "Step through a kernel's accesses in the visualizer",
		Long: "Step through a kernel's accesses in the visualizer, a warp at a time.\n\n" +
			"TARGET is a built-in kernel's name, a CUDA file or a .ptx file. Press ? for the keys.\n" +
			"A file with main is run first, and tab goes through its kernels' first launches.",
		Example: "  warpstep view coalesced --size 4096\n  warpstep view mine.cu --compare smem-tiled",
		Args:    flags.checkArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, isProgram := flags.program(cmd, args)
			switch {
			case isProgram && against != "":
				return errors.New("--compare is for kernels; choose one of the program's with --kernel")
			case isProgram:
				if err := p.view(cmd.Context(), int(launch)); !p.isKernel(err) {
					return err
				}
			case launch > 0:
				return errors.New("--launch is for programs, which have a main")
			}
			return view(cmd.Context(), &flags, args[0], against)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&against, "compare", "", "the `TARGET` that c shows beside it (default the generation before)")
	cmd.Flags().UintVar(&launch, "launch", 0, "of a program, show launch `N`, counted from 1")
	return cmd
}

func view(ctx context.Context, flags *targetFlags, name, against string) (err error) {
	m, err := openFor(ctx, flags.device(), name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	if err := session().Check(); err != nil {
		return err
	}

	progress := startProgress()
	progress.show(run.Progress{Stage: "loading " + name})
	options, err := viewOptions(ctx, m, flags, name, against)
	progress.stop()
	if rejected, ok := errors.AsType[*load.RejectedError](err); ok {
		return errors.Join(report.Run(stdout, run.Refused(m.On(), rejected.Target, rejected.Findings)), errFault)
	}
	if err != nil {
		return err
	}
	return shell.Run(ctx, session(), watch.Standalone{Screen: watch.New(options)})
}

// ringSize is large enough that a block goes round its ring, and does not split K.
var ringSize = gemm.Cube(2048)

// mostChecked is the largest problem that the simulator checks whole behind the screen.
var mostChecked = gemm.Cube(512)

func viewOptions(ctx context.Context, m *run.Machine, flags *targetFlags, name, against string) (watch.Options, error) {
	options := watch.Options{Size: flags.size, Open: func(context.Context) (watch.Recorder, error) { return m, nil }}
	t, err := flags.targetFor(ctx, name, m.Properties())
	if err != nil {
		return options, err
	}
	options.Target, options.View = t, watch.FirstView(t)
	for _, g := range builtin.Ladder() {
		if options.Peers = append(options.Peers, g.Target()); t.Builtin && g.Name == t.Name {
			against = cmp.Or(against, g.BuildsOn)
			break
		}
	}
	if against != "" {
		options.Before, err = (&targetFlags{size: flags.size}).targetFor(ctx, against, m.Properties())
	}
	if t.Builtin && t.HasEvents() {
		options.Size = cmp.Or(options.Size, ringSize)
	}
	if err == nil && options.Size == (gemm.Size{}) {
		options.Size, err = m.DefaultSize(ctx, t)
	}
	if size := options.Size; !t.Builtin && (m.On() == run.GPU || size.MultiplyAdds() <= mostChecked.MultiplyAdds()) {
		options.Check = func(ctx context.Context) ([]finding.Finding, error) {
			r, err := m.Run(ctx, t, run.Options{Size: size, Sample: flags.sample})
			if err != nil {
				return nil, err
			}
			return r.Findings, nil
		}
	}
	return options, err
}
