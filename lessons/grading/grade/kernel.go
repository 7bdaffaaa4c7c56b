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
	if err != nil {
		return nil, err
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

func (j *judge) buildKernel(ctx context.Context, f assignment.Function) (solver, error) {
	targets := map[string]*target.Target{} // by the launch that a case sets
	for _, c := range j.Assignment.Cases {
		if c.Function != f.Name || targets[c.Launch] != nil {
			continue
		}
		t, err := j.loadKernel(ctx, f, c)
		if err != nil {
			return nil, err
		}
		targets[c.Launch] = t
	}
	j.keepForTiming(f, targets)
	return func(ctx context.Context, c assignment.Case, exam run.Exam) (attempt, error) {
		t := targets[c.Launch]
		plan, err := t.Plan(c.Size, assignment.Card.Properties)
		if err != nil {
			why := fmt.Sprintf("The launch comment cannot be worked out: %v.", err)
			return attempt{Report: launch.Refused(launch.Sim, t, []finding.Finding{{Kind: finding.Launch, Position: ptx.Position{File: j.File}, Message: why}})}, nil
		}
		if passesThreadLimit(plan[0]) { // its sides would give a hidden case away
			return attempt{}, fmt.Errorf("in the case “%s”, its grid passes the limit of %s threads", c.Name, humanize.Comma(mostGridThreads))
		}
		m, err := run.Open(launch.Sim, assignment.Card)
		if err != nil {
			return attempt{}, err
		}
		defer m.Close()
		r, err := m.Run(ctx, t, run.Options{Size: c.Size, Exam: &exam})
		if err != nil {
			return attempt{}, err
		}
		return attempt{Report: r, right: r.Right(), counted: r.Launches}, nil
	}, nil
}

// loadKernel gives a *load.RejectedError for whatever is the file's doing. Any
// other error may be the compiler's, until that is seen to work and the error recurs.
func (j *judge) loadKernel(ctx context.Context, f assignment.Function, c assignment.Case) (*target.Target, error) {
	for compiles := false; ; compiles = true {
		t, err := LoadKernel(ctx, load.Request{Path: j.File, Compiler: j.Compiler, Includes: j.mpi.Library.Includes}, j.Assignment, c)
		if _, rejected := errors.AsType[*load.RejectedError](err); rejected || err == nil {
			return t, err
		}
		if compiles {
			return nil, j.misfit(f, err)
		}
		if _, err := j.compiler.Compile(ctx, toolchain.Request{File: j.File, Includes: j.mpi.Library.Includes}); err != nil {
			return nil, err
		}
	}
}

// misfit words a loader's complaint for someone who has no flags to give.
func (j *judge) misfit(f assignment.Function, err error) error {
	message := err.Error()
	if usage, ok := errors.AsType[*load.UsageError](err); ok {
		message = usage.Err.Error()
	}
	if _, ok := errors.AsType[params.MismatchError](err); ok {
		message = "the kernel has other parameters"
	} else if errors.Is(err, load.ErrTemplate) {
		message += ": make them constants instead"
	}
	return &load.RejectedError{Target: &target.Target{Name: j.File}, Findings: []finding.Finding{{
		Kind: finding.Compile, Position: ptx.Position{File: j.File},
		Message: fmt.Sprintf("%s.\nThe assignment asks for\n  %s\nbelow a comment such as\n  %s", message, f.Prototype(), f.Problem().Launch),
	}}}
}

// mostGridThreads would take the simulator minutes, even if each returned at once.
const mostGridThreads = 1 << 32

// passesThreadLimit leaves a launch that the card refuses to the simulator, which says why.
func passesThreadLimit(l target.Launch) bool {
	card := assignment.Card
	return l.Grid.X <= card.MaxGrid.X && l.Grid.Y <= card.MaxGrid.Y && l.Grid.Z <= card.MaxGrid.Z && l.Block.Count() <= card.MaxThreadsPerBlock &&
		float64(l.Grid.Count())*float64(l.Block.Count()) > mostGridThreads
}
