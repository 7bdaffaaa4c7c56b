package grade

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/run"
	"warpstep/kernels/run/load"
	"warpstep/kernels/run/load/params"
	"warpstep/kernels/target"
	"warpstep/kernels/toolchain"
	"warpstep/lessons/grading/assignment"
	"warpstep/sim"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// LoadKernel loads the request's file as the kernel that a case asks for. A file with one
// kernel may call it anything.
func LoadKernel(ctx context.Context, req load.Request, a *assignment.Assignment, c assignment.Case) (*target.Target, error) {
	geometry, err := c.Geometry()
	if err != nil {
		return nil, err
	}
	f := a.Function(c.Function)
	req.Kernel, req.Args, req.Geometry, req.Card, req.Provided, req.Problem = f.Name, f.Args, geometry, assignment.Card, a.Provides, a.Problem()
	t, err := load.File(ctx, req)
	if errors.Is(err, load.ErrNoSuchKernel) {
		req.Kernel = ""
		t, err = load.File(ctx, req)
	}
	if err != nil || f.Declared() {
		return t, err
	}
	// What a pointer points at is only a guess for an extern "C" kernel, and a size may be an int or a size_t.
	for i, wanted := range f.Signature().Args {
		switch arg := &t.Signature.Args[i]; {
		case arg.Param == i && arg.Pointer:
			arg.Element = wanted.Element
		case arg.Param != i || arg.Element != wanted.Element && (arg.Element != problem.Long || wanted.Element != problem.Int):
			return nil, errors.New("the kernel's parameters have other types")
		}
	}
	return t, nil
}

func (w *worker) buildKernel(ctx context.Context, f assignment.Function) (solver, error) {
	targets := map[string]*target.Target{} // by the launch that a case sets
	for _, c := range w.Assignment.Cases {
		if c.Function != f.Name || targets[c.Launch] != nil {
			continue
		}
		t, err := w.loadKernel(ctx, f, c)
		if err != nil {
			return nil, err
		}
		targets[c.Launch] = t
	}
	w.keepForTiming(f, targets)
	return func(ctx context.Context, c assignment.Case, exam run.Exam) (caseRun, error) {
		t := targets[c.Launch]
		plan, err := t.Plan(c.Size, assignment.Card.Properties)
		if err != nil {
			why := fmt.Sprintf("The launch comment cannot be worked out: %v.", err)
			return caseRun{Report: launch.Refused(launch.Sim, t, []finding.Finding{{Kind: finding.Launch, Position: ptx.Position{File: w.File}, Message: why}})}, nil
		}
		if exceedsThreadLimit(plan[0]) { // the message omits the grid, which would reveal a hidden case's size
			return caseRun{}, fmt.Errorf("in the case “%s”, its grid exceeds the limit of %s threads", c.Name, humanize.Comma(maxGridThreads))
		}
		return w.withFootprints(c, exam, func(exam run.Exam, how recording) (caseRun, error) { return runKernel(ctx, t, c, exam, how) })
	}, nil
}

func runKernel(ctx context.Context, t *target.Target, c assignment.Case, exam run.Exam, how recording) (caseRun, error) {
	m, err := run.Open(launch.Sim, assignment.Card)
	if err != nil {
		return caseRun{}, err
	}
	defer m.Close()
	recorder := &recordingDevice{Device: m.Simulator.Device.(*sim.Device), recording: how}
	m.Simulator.Device = recorder
	r, err := m.Run(ctx, t, run.Options{Size: c.Size, Exam: &exam})
	if err != nil {
		return caseRun{}, err
	} else if !how.footprints { // the recorder also has the launches of the search for a cause
		recorder.launches = r.Launches
	}
	return caseRun{Report: r, testCase: c, right: r.Right(), counted: recorder.launches}, nil
}

// loadKernel gives a *load.RejectedError for any fault of the file. Any
// other error may be the compiler's, until that is seen to work and the error recurs.
func (w *worker) loadKernel(ctx context.Context, f assignment.Function, c assignment.Case) (*target.Target, error) {
	for compiles := false; ; compiles = true {
		t, err := LoadKernel(ctx, load.Request{Path: w.File, Compiler: w.Compiler, Includes: w.mpi.Library.Includes}, w.Assignment, c)
		if _, rejected := errors.AsType[*load.RejectedError](err); rejected || err == nil {
			return t, err
		}
		if compiles {
			return nil, w.wrongDeclaration(f, err)
		}
		if _, err := w.compiler.Compile(ctx, toolchain.Request{File: w.File, Includes: w.mpi.Library.Includes}); err != nil {
			return nil, err
		}
	}
}

// wrongDeclaration turns a loader's error into a finding for a student, who cannot pass the flags that it suggests.
func (w *worker) wrongDeclaration(f assignment.Function, err error) error {
	message := err.Error()
	if usage, ok := errors.AsType[*load.UsageError](err); ok {
		message = usage.Err.Error()
	}
	if _, ok := errors.AsType[params.MismatchError](err); ok {
		message = "the kernel has other parameters"
	} else if errors.Is(err, load.ErrTemplate) {
		message += ": make them constants instead"
	}
	message = fmt.Sprintf("%s.\nThe assignment asks for\n  %s\nbelow a comment such as\n  %s", message, f.Prototype(), f.Problem().Launch)
	if w.Assignment.Function(f.Name).Kind == assignment.Either {
		message += "\nor for a host function called solve, with the same parameters"
	}
	return &load.RejectedError{Target: &target.Target{Name: w.File}, Findings: []finding.Finding{{Kind: finding.Compile, Position: ptx.Position{File: w.File}, Message: message}}}
}

// maxGridThreads would take the simulator minutes, even if each returned at once.
const maxGridThreads = 1 << 32

// exceedsThreadLimit leaves a launch that the card refuses to the simulator, which says why.
func exceedsThreadLimit(l target.Launch) bool {
	card := assignment.Card
	return l.Grid.X <= card.MaxGrid.X && l.Grid.Y <= card.MaxGrid.Y && l.Grid.Z <= card.MaxGrid.Z && l.Block.Count() <= card.MaxThreadsPerBlock &&
		float64(l.Grid.Count())*float64(l.Block.Count()) > maxGridThreads
}

// timedKernel is what the worker, which cannot reach the GPU, hands on to be timed.
type timedKernel struct {
	PTX      string
	Function string
	Plan     []target.Launch
}

// keepForTiming notes the kernel for each speed item of the function. One whose
// launch cannot be worked out is left out, and earns nothing.
func (w *worker) keepForTiming(f assignment.Function, targets map[string]*target.Target) {
	a := w.Assignment
	for _, row := range a.Rubric {
		c := a.Case(row.Cases[0])
		if w.Card == nil || row.Check != assignment.Speed || c.Function != f.Name {
			continue
		}
		if plan, err := targets[c.Launch].Plan(row.Size, *w.Card); err == nil {
			w.response.Kernels[row.Name] = timedKernel{targets[c.Launch].PTX.Text, f.Name, plan}
		}
	}
}

// measureSpeeds lets only a kernel without findings reach the GPU.
func (g *Grader) measureSpeeds(ctx context.Context, v *response) error {
	for i, row := range g.Assignment.Rubric {
		if row.Check != assignment.Speed || g.GPU == nil {
			continue
		}
		item := &v.Items[i]
		kernel, launchable := v.Kernels[row.Name]
		if item.MaxPoints, item.Message = row.Points, unmetPrerequisite(row, v.Items[:i]); item.Message != "" {
			continue
		}
		if v.FirstFault() != nil || !launchable {
			item.Message = "Not measured: only a kernel without findings is run on the GPU."
			continue
		}
		t := &target.Target{
			Name: v.File, PTX: ptx.NewCode(kernel.PTX), Problem: g.Assignment.Problem(), Signature: g.Assignment.Function(kernel.Function).Signature(),
			Plan: func(problem.Size, device.Properties) ([]target.Launch, error) { return kernel.Plan, nil },
		}
		b, err := g.GPU.Bench(ctx, []*target.Target{t}, []problem.Size{row.Size}, nil)
		if err != nil {
			return err
		}
		switch speed := b.Results[0]; {
		case !speed.Verified:
			item.Message = fmt.Sprintf("At %v on the GPU it went wrong: %s", row.Size, speed.Mistake)
		case speed.CublasTFLOPS == 0:
			return fmt.Errorf("%w: there is no cuBLAS to compare speeds with. Install it, or leave --gpu out", ErrMachine)
		default:
			item.scoreFigure(row, speed.Ratio(), fmt.Sprintf("times the speed of cuBLAS at %v, measured on %s", row.Size, b.Device))
		}
	}
	return nil
}
