package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"warpstep/kernels/problem/gemm"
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

// programCall is a whole program, as the command line gives it.
type programCall struct {
	*targetFlags
	files, args []string
}

// program reports whether the command line names one. Flags that describe a launch
// ask for a kernel alone, even from a file that has a main.
func (f *targetFlags) program(cmd *cobra.Command, args []string) (programCall, bool) {
	p := programCall{targetFlags: f, files: args}
	if dash := cmd.ArgsLenAtDash(); dash > 0 {
		p.files, p.args = args[:dash], args[dash:]
	}
	if len(args) == 0 || f.file.Kernel+f.file.Args != "" || f.file.Geometry != (target.Geometry{}) || f.size != (gemm.Size{}) {
		return p, false
	}
	if _, builtin := builtinNamed(args[0]); builtin {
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
	if err := out.writeTo(os.Stderr, r, func(w io.Writer) error { return report.Program(w, r) }); err != nil {
		return err
	}
	return exitForProgram(r)
}

func exitForProgram(r *program.Report) error {
	switch {
	case len(r.Findings) > 0:
	case r.Verdict == run.Fail:
		return exitError(*r.ExitStatus)
	case r.Signal == "SIGPIPE":
		return exitError(exitClosedPipe)
	case r.Signal != "" || r.NoKernelRan:
		return errUnjudged
	}
	return exitFor(&r.Report)
}

func (p programCall) view(ctx context.Context, launch int) error {
	if err := session().Check(); err != nil {
		return err
	}
	if p.usesMPI() {
		return errors.New("an MPI program cannot be viewed whole; choose one of its kernels with --kernel, and give mpi.h's folder with -I")
	}
	options := p.options(os.Stdout)
	options.Keep = program.Keep{Launch: launch, EachKernel: launch == 0}
	r, err := p.execute(ctx, options)
	if err != nil {
		return err
	}
	// The report is there again when the visualizer closes, and numbers the launches.
	if err := new(output).writeTo(os.Stderr, r, func(w io.Writer) error { return report.Program(w, r) }); err != nil {
		return err
	}
	var launches []watch.Options
	for _, snapshot := range r.Snapshots {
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
		faulty := slices.IndexFunc(r.Snapshots, func(s *program.Snapshot) bool { return len(s.Findings) > 0 })
		return shell.Run(ctx, session(), watch.NewLaunches(launches, max(0, faulty)))
	case len(r.Findings) > 0:
		return exitFor(&r.Report)
	case launch > len(r.Launches) || len(r.Launches) == 0:
		return fmt.Errorf("there is no launch %d: the program made %d", max(launch, 1), len(r.Launches))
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
func (p programCall) execute(ctx context.Context, options program.Options) (r *program.Report, err error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	progress := startProgress()
	defer progress.stop()
	progress.show(run.Progress{Stage: "compiling " + p.files[0]})
	m, err := run.OpenIsolated(ctx, p.device())
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, m.Close()) }()

	built, err := p.build(ctx, m.Properties())
	if rejected, ok := errors.AsType[*load.RejectedError](err); ok {
		return &program.Report{Report: *run.Refused(m.On(), rejected.Target, rejected.Findings), Launches: []program.Launch{}}, nil
	} else if err != nil {
		return nil, err
	}
	progress.show(run.Progress{})
	options.Progress = progress.show
	return program.RunOn(ctx, built, m, p.on, options)
}

func (p programCall) request() toolchain.ProgramRequest {
	return toolchain.ProgramRequest{Files: p.files, Defines: p.file.Defines, Includes: p.file.Includes}
}

func (p programCall) build(ctx context.Context, properties device.Properties) (*load.Program, error) {
	compiler, err := toolchain.Find(ctx)
	if err != nil {
		return nil, err
	}
	req := p.request()
	req.Arch = toolchain.ArchFor(properties)
	return program.Build(ctx, compiler, req)
}
