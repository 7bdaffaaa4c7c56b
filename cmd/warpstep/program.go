package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/program"
	"warpstep/kernels/run"
	"warpstep/kernels/run/load"
	"warpstep/kernels/run/report"
	"warpstep/kernels/target"
	"warpstep/kernels/toolchain"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/visual/shell"
	"warpstep/visual/watch"
)

// programCall is a whole program or a host function, as the command line gives it.
type programCall struct {
	*targetFlags
	files, args []string
	function    *program.Function // of the first file, if that solves a problem in place of a main
}

// program reports whether the command line names one. Flags that describe a launch
// ask for a kernel alone, even from a file that has a main.
func (f *targetFlags) program(cmd *cobra.Command, args []string) (programCall, bool) {
	p := programCall{targetFlags: f, files: args}
	if dash := cmd.ArgsLenAtDash(); dash > 0 {
		p.files, p.args = args[:dash], args[dash:]
	}
	if len(args) == 0 || f.file.Kernel != "" || f.file.Geometry != (target.Geometry{}) {
		return p, false
	}
	if _, builtin := builtinNamed(args[0]); builtin {
		return p, false
	}
	if declared := cmp.Or(f.file.Problem, load.DeclaredProblem(args[0])); declared != nil && len(p.args) == 0 {
		if solution, found := load.Solution(args[0]); found {
			p.function = &program.Function{HostFunction: solution, Problem: declared, Args: f.file.Args}
			return p, true
		}
	}
	if f.file.Args != "" || !f.size.IsZero() || f.file.Problem != nil {
		return p, false
	}
	// A main may also come from an included file, and a kernel would take no arguments.
	return p, slices.ContainsFunc(p.files, load.HasMain) || len(p.args) > 0 && load.IsSource(args[0]) && !load.IsPTX(args[0])
}

// isKernel reports whether the file's main turned out to be compiled out.
func (p programCall) isKernel(err error) bool {
	return errors.Is(err, toolchain.ErrNoMain) && len(p.files)+len(p.args) == 1
}

// programOutput leaves standard output to the JSON, if that wants it.
func (o *output) programOutput() *os.File {
	if o.jsonPath == "-" {
		return os.Stderr
	}
	return os.Stdout
}

func (p programCall) options(stdout *os.File) program.Options {
	return program.Options{Args: p.args, Stdin: os.Stdin, Stdout: stdout, Stderr: os.Stderr, Sample: p.sample}
}

func (p programCall) run(ctx context.Context, out *output) error {
	r, err := p.execute(ctx, p.options(out.programOutput()))
	if err != nil {
		return err
	}
	return p.conclude(r, out)
}

// conclude leaves standard output to a program that has its own main.
func (p programCall) conclude(r *launch.Report, out *output) error {
	terminal := io.Writer(os.Stderr)
	if p.function != nil {
		terminal = stdout
	}
	return cmp.Or(out.writeTo(terminal, r, func(w io.Writer) error { return report.Run(w, r) }), exitFor(r))
}

func (p programCall) view(ctx context.Context, number int) error {
	if err := session().Check(); err != nil {
		return err
	}
	if p.usesMPI() {
		return errors.New("an MPI program cannot be viewed whole; choose one of its kernels with --kernel, and give mpi.h's folder with -I")
	}
	options := p.options(os.Stdout)
	var snapshots []*program.Snapshot
	options.Keep = program.Keep{Launch: number, EachKernel: number == 0, Into: func(s *program.Snapshot) { snapshots = append(snapshots, s) }}
	r, err := p.execute(ctx, options)
	if err != nil {
		return err
	}
	// The report is there again when the visualizer closes, and numbers the launches.
	if err := new(output).writeTo(os.Stderr, r, func(w io.Writer) error { return report.Run(w, r) }); err != nil {
		return err
	}
	var launches []watch.Options
	for _, snapshot := range snapshots {
		launches = append(launches, watch.Options{
			Target:    snapshot.Target,
			View:      watch.FirstView(snapshot.Target),
			Open:      func(context.Context) (watch.Recorder, error) { return snapshot, nil },
			Check:     func(context.Context) ([]finding.Finding, error) { return snapshot.Findings, nil },
			Elsewhere: len(r.Findings) - len(snapshot.Findings),
		})
	}
	switch {
	case len(launches) > 0:
		faulty := slices.IndexFunc(snapshots, func(s *program.Snapshot) bool { return len(s.Findings) > 0 })
		return shell.Run(ctx, session(), watch.NewLaunches(launches, max(0, faulty)))
	case len(r.Findings) > 0:
		return exitFor(r)
	case number > len(r.Launches) || len(r.Launches) == 0:
		return fmt.Errorf("there is no launch %d: the program made %d", max(number, 1), len(r.Launches))
	}
	return errors.New("there is no launch to show: it was refused, or it reaches too much memory to keep")
}

// check comes before anything is built.
func (p programCall) check() error {
	for _, file := range p.files {
		if _, err := os.Stat(file); err != nil && !load.IsSource(file) {
			return fmt.Errorf("there is no file %q; the program's own arguments go after --", file)
		} else if err != nil {
			return checkFile(file)
		}
	}
	return program.Supported()
}

// execute builds the program and runs it once.
func (p programCall) execute(ctx context.Context, options program.Options) (r *launch.Report, err error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	progress := startProgress()
	defer progress.stop()
	progress.show(launch.Progress{Stage: "compiling " + p.files[0]})
	m, err := launch.OpenIsolated(ctx, p.device(), p.card)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, m.Close()) }()

	built, err := p.build(ctx, m.Properties())
	if rejected, ok := errors.AsType[*load.RejectedError](err); ok {
		r = launch.Refused(m.On(), rejected.Target, rejected.Findings)
		r.Program = new(launch.Program)
		return r, nil
	} else if err != nil {
		return nil, err
	}
	progress.show(launch.Progress{})
	options.Progress = progress.show
	if p.function == nil {
		return program.RunOn(ctx, built, m, options)
	}
	t := built.Target
	at := func(size problem.Size) (*launch.Report, error) {
		size, err := t.Fit(cmp.Or(size, t.Problem.Default))
		if err != nil {
			return nil, err
		}
		options.Given = &program.Given{Instance: t.Problem.Instance(size, t.Signature, problem.Exact, 1)}
		return program.RunOn(ctx, built, m, options)
	}
	if !p.size.IsZero() || p.sample || options.Keep.Into != nil {
		return at(p.size)
	}
	return run.EachCase(t, at)
}

func (p programCall) request() toolchain.ProgramRequest {
	return toolchain.ProgramRequest{Files: p.files, Defines: p.file.Defines, Includes: p.file.Includes}
}

func (p programCall) build(ctx context.Context, properties device.Properties) (*load.Program, error) {
	compiler, err := p.compiler.Find(ctx)
	if err != nil {
		return nil, err
	}
	req := p.request()
	req.Arch = toolchain.ArchFor(properties)
	if p.function != nil {
		return program.BuildFunction(ctx, compiler, req, nil, p.function)
	}
	return program.Build(ctx, compiler, req, nil)
}
