package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"warpstep/kernels/builtin"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/run"
	"warpstep/kernels/run/load"
	"warpstep/kernels/run/page"
	"warpstep/kernels/run/report"
	"warpstep/kernels/target"
)

func newBenchCommand(env *environment) *cobra.Command {
	var sizes sizeList
	var out benchOutput
	cmd := &cobra.Command{
		Use:   "bench [KERNEL...]",
		Short: "Time kernels on the GPU, beside cuBLAS",
		Long: "Time kernels on the GPU, beside cuBLAS.\n\n" +
			"A KERNEL is a built-in kernel's name, or a file with a launch comment. With none,\n" +
			"every built-in kernel is timed. Each is verified first.",
		Example: "  warpstep bench\n  warpstep bench warp-tiled wmma --size 1024 --size 4095x4097x4093\n  warpstep bench pipelined --size standard --csv speeds.csv",
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) == 0 {
				names = builtin.Names()
			}
			if out.csvPath != "" && filepath.Clean(out.csvPath) == filepath.Clean(out.jsonPath) {
				return errors.New("--csv and --json name the same place")
			}
			b, err := env.bench(cmd.Context(), names, sizes)
			if rejected, ok := errors.AsType[*load.RejectedError](err); ok {
				cmd.PrintErrln(page.Safe(rejected.Error()))
				return errFault
			}
			if err != nil {
				return err
			}
			err = out.writeAll(b)
			if err == nil && slices.ContainsFunc(b.Results, func(s launch.Speed) bool { return !s.Verified }) {
				return errFault
			}
			return err
		},
	}
	sizes.register(cmd)
	out.register(cmd)
	return cmd
}

// sizeList is a --size flag that may repeat. It holds each size once.
type sizeList []problem.Size

func (l *sizeList) register(cmd *cobra.Command) {
	cmd.Flags().Func("size", "a problem, as `MxNxK` or one number for a cube, or 'standard' for nine shapes; may repeat", func(text string) error {
		named := slices.Clone(builtin.Problems[0].Benchmarks)
		if !strings.EqualFold(strings.TrimSpace(text), "standard") {
			size, err := problem.ParseSize(text)
			if err != nil {
				return err
			}
			named = []problem.Size{size}
		}
		*l = append(*l, slices.DeleteFunc(named, func(size problem.Size) bool { return slices.Contains(*l, size) })...)
		return nil
	})
}

// benchOutput adds CSV to the other outputs.
type benchOutput struct {
	output
	csvPath string
}

func (o *benchOutput) register(cmd *cobra.Command) {
	o.output.register(cmd)
	cmd.Flags().Func("csv", "also write the results as CSV to `FILE`; - writes only CSV, to standard output", func(path string) error {
		o.csvPath = path
		return checkOutput(path, ".csv")
	})
}

func (o *benchOutput) writeAll(b *run.Benchmark) error {
	var saved error
	if o.csvPath != "" && o.csvPath != "-" {
		saved = writeFile(o.csvPath, report.BenchCSV(b))
	}
	return errors.Join(saved, o.write(b, func(w io.Writer) error {
		if o.csvPath == "-" {
			_, err := w.Write(report.BenchCSV(b))
			return err
		}
		return report.Bench(w, b)
	}))
}

func (env *environment) bench(ctx context.Context, names []string, sizes []problem.Size) (_ *run.Benchmark, err error) {
	for _, name := range names {
		if _, builtin := builtinNamed(name); !builtin {
			if err := checkFile(name); err != nil {
				return nil, err
			}
		}
	}
	m, err := env.openToMeasure("bench")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, m.Close()) }()

	var targets []*target.Target
	for _, name := range names {
		flags := &targetFlags{environment: env}
		if err := flags.findProblem([]string{name}); err != nil {
			return nil, err
		}
		t, err := flags.targetFor(ctx, name, m.Properties())
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(targets, func(other *target.Target) bool { return other.Name == t.Name }) {
			targets = append(targets, t)
		}
	}
	progress := startProgress("")
	defer progress.stop()
	return m.Bench(ctx, targets, sizes, progress.show)
}

func (env *environment) openToMeasure(command string) (*run.Machine, error) {
	m, err := run.Open(launch.GPU, env.card)
	if errors.Is(err, launch.ErrNoGPU) {
		return nil, fmt.Errorf("%w\n%s measures a real GPU; 'warpstep run KERNEL' verifies and counts without one", err, command)
	}
	return m, err
}
