package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"warpstep/kernels/builtin"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/run"
	"warpstep/kernels/run/report"
	"warpstep/sim/finding"
	"warpstep/visual/shell"
	"warpstep/visual/watch"
)

func newViewCommand(env *environment) *cobra.Command {
	flags := targetFlags{environment: env}
	var baseline string
	var number uint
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
			case isProgram && baseline != "":
				return errors.New("--compare is for kernels; choose one of the program's with --kernel")
			case isProgram:
				if err := p.view(cmd.Context(), int(number)); !p.isKernel(err) {
					return err
				}
			case number > 0:
				return errors.New("--launch is for programs, which have a main")
			}
			return view(cmd.Context(), &flags, args[0], baseline)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&baseline, "compare", "", "the `TARGET` that c shows beside it (default the generation before)")
	cmd.Flags().UintVar(&number, "launch", 0, "of a program, show launch `N`, counted from 1")
	return cmd
}

func view(ctx context.Context, flags *targetFlags, name, baseline string) (err error) {
	m, err := flags.openFor(ctx, name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	if err := session().Check(); err != nil {
		return err
	}

	progress := startProgress("loading " + name)
	options, err := viewOptions(ctx, m, flags, name, baseline)
	progress.stop()
	if r, _ := refusal(m.On(), err); r != nil {
		return errors.Join(report.Run(stdout, r), errFault)
	} else if err != nil {
		return err
	}
	return shell.Run(ctx, session(), watch.Standalone{Screen: watch.New(options)})
}

// ringSize is large enough that a block cycles through its ring of stages, and does not split K.
var ringSize = problem.SizeOf(2048)

// maxCheckedWork is the most work that the simulator checks whole behind the screen: a product of 512³.
const maxCheckedWork = 1 << 27

func viewOptions(ctx context.Context, m *run.Machine, flags *targetFlags, name, baseline string) (watch.Options, error) {
	options := watch.Options{Size: flags.size, Open: func(context.Context) (watch.Recorder, error) { return m, nil }}
	t, err := flags.targetFor(ctx, name, m.Properties())
	if err != nil {
		return options, err
	}
	options.Target, options.View = t, watch.FirstView(t)
	for _, g := range builtin.Ladder() {
		if t.Problem != builtin.Problems[0] {
			break
		}
		if options.Peers = append(options.Peers, g.Target()); t.Builtin && g.Name == t.Name {
			baseline = cmp.Or(baseline, g.BuildsOn)
			break
		}
	}
	if baseline != "" {
		options.Before, err = (&targetFlags{environment: flags.environment, size: flags.size}).targetFor(ctx, baseline, m.Properties())
	}
	if t.Builtin && t.HasEvents() {
		options.Size = cmp.Or(options.Size, ringSize)
	}
	if err == nil {
		options.Size, err = t.Fit(cmp.Or(options.Size, t.DefaultSize, t.Problem.Default))
	}
	if size := options.Size; !t.Builtin && (m.On() == launch.GPU || t.Problem.Work(size) <= maxCheckedWork) {
		options.Check = func(ctx context.Context) ([]finding.Finding, error) {
			r, err := m.Run(ctx, t, run.Options{Size: size, Sample: flags.sample, VerdictOnly: true})
			if err != nil {
				return nil, err
			}
			return r.Findings, nil
		}
	}
	return options, err
}
