package grade

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"warpstep/sim/card"

	"github.com/dustin/go-humanize"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/kernels/run/load"
	"warpstep/kernels/target"
	"warpstep/kernels/toolchain"
	"warpstep/lessons/grading/assignment"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// LoadKernel loads a file as the kernel that a case asks for. A file with one
// kernel may call it anything.
func LoadKernel(ctx context.Context, path string, f assignment.Function, c assignment.Case) (*target.Target, error) {
	geometry, err := c.Geometry()
	if err != nil {
		return nil, err
	}
	req := load.Request{Path: path, Kernel: f.Name, Args: f.Args, Geometry: geometry}
	t, err := load.File(ctx, req)
	if errors.Is(err, load.ErrNoSuchKernel) {
		req.Kernel = ""
		t, err = load.File(ctx, req)
	}
	if err != nil {
		return nil, err
	}
	// What a pointer points at is only a guess for an extern "C" kernel.
	wanted := f.Signature()
	if !slices.EqualFunc(t.Signature.Args, wanted.Args, func(a, b gemm.Arg) bool { return a.Param == b.Param && (a.Role.Pointer() || a.Element == b.Element) }) {
		return nil, errors.New("the kernel's parameters have other types")
	}
	t.Signature = wanted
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
		t.PTX, targets[c.Launch] = ptx.MarkProvided(t.PTX, j.Assignment.Provides), t
	}
	j.keepForTiming(f, targets)
	return func(ctx context.Context, c assignment.Case, exam run.Exam) (attempt, error) {
		t := targets[c.Launch]
		plan, err := t.Plan(c.Size, card.H100().Properties)
		if err != nil {
			why := fmt.Sprintf("The launch comment cannot be worked out: %v.", err)
			return attempt{Report: run.Refused(run.Sim, t, []finding.Finding{{Kind: finding.Launch, Position: ptx.Position{File: j.File}, Message: why}})}, nil
		}
		if passesThreadLimit(plan[0]) { // its sides would give a hidden case away
			return attempt{}, fmt.Errorf("in the case “%s”, its grid passes the limit of %s threads", c.Name, humanize.Comma(mostGridThreads))
		}
		r, err := run.Examine(ctx, t, exam)
		if err != nil {
			return attempt{}, err
		}
		return attempt{Report: r, right: r.Formula != "" && !slices.Contains(Case{Findings: r.Findings}.Kinds(), finding.WrongResult)}, nil
	}, nil
}

// loadKernel gives a *load.RejectedError for whatever is the file's doing. Any
// other error may be the compiler's, until that is seen to work and the error recurs.
func (j *judge) loadKernel(ctx context.Context, f assignment.Function, c assignment.Case) (*target.Target, error) {
	for compiles := false; ; compiles = true {
		t, err := LoadKernel(ctx, j.File, f, c)
		if _, rejected := errors.AsType[*load.RejectedError](err); rejected || err == nil {
			return t, err
		}
		if compiles {
			return nil, j.misfit(f, err)
		}
		if _, err := j.compiler.Compile(ctx, toolchain.Request{File: j.File}); err != nil {
			return nil, err
		}
	}
}

// misfit words a loader's complaint for someone who has no flags to give.
func (j *judge) misfit(f assignment.Function, err error) error {
	message, _, _ := strings.Cut(err.Error(), "; choose with")
	message, _, _ = strings.Cut(message, ": give both")
	if strings.HasPrefix(message, "--args") {
		message = "the kernel has other parameters"
	}
	if strings.HasSuffix(message, "needs its arguments") {
		message += ": make them constants instead"
	}
	return &load.RejectedError{Target: &target.Target{Name: j.File}, Findings: []finding.Finding{{
		Kind: finding.Compile, Position: ptx.Position{File: j.File},
		Message: fmt.Sprintf("%s.\nThe assignment asks for\n  %s\nbelow a comment such as\n  %s", message, f.Prototype(), target.ExampleComment),
	}}}
}

// mostGridThreads would take the simulator minutes, even if each returned at once.
const mostGridThreads = 1 << 32

// passesThreadLimit leaves a launch that the card refuses to the simulator, which says why.
func passesThreadLimit(l target.Launch) bool {
	card := card.H100().Properties
	return l.Grid.X <= card.MaxGrid.X && l.Grid.Y <= card.MaxGrid.Y && l.Grid.Z <= card.MaxGrid.Z && l.Block.Count() <= card.MaxThreadsPerBlock &&
		float64(l.Grid.Count())*float64(l.Block.Count()) > mostGridThreads
}
