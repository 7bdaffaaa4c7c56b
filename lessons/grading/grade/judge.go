package grade

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"warpstep/kernels/launch"
	"warpstep/kernels/program"
	"warpstep/kernels/program/mpi/standin"
	"warpstep/kernels/run"
	"warpstep/kernels/run/load"
	"warpstep/kernels/run/report"
	"warpstep/kernels/toolchain"
	"warpstep/lessons/grading/assignment"
	"warpstep/sim/finding"
)

// solver runs a submission's function on a case.
type solver func(ctx context.Context, c assignment.Case, exam run.Exam) (attempt, error)

// attempt is what a function did on a case.
type attempt struct {
	*launch.Report
	testCase  assignment.Case
	right     bool
	counted   []launch.Launch // with arrays under the problem's names
	unreached int64           // as in assignment.Totals
}

// judge is the work of the confined process. The submission lies in its folder.
type judge struct {
	job
	compiler *toolchain.Compiler
	verdict  verdict
	mpi      toolchain.ProgramRequest // its Runtime and Library, if host code needs them
}

// run gives an error for what it cannot judge.
func (j *judge) run(ctx context.Context) (err error) {
	if j.compiler, err = j.Compiler.Find(ctx); err != nil {
		return err
	}
	if j.Assignment == nil {
		return j.compileOnly(ctx)
	}
	a, g := j.Assignment, &j.verdict.Grade
	g.Compiler, g.Status = j.compiler.String(), Rejected
	if a.UsesMPI() {
		if err := j.provideMPI(); err != nil {
			return err
		}
	}
	attempts := make([]attempt, len(a.Cases))
	for _, f := range a.Functions {
		solve, err := j.build(ctx, f)
		if rejected, ok := errors.AsType[*load.RejectedError](err); ok {
			if a.UsesMPI() {
				standin.Excuse(rejected.Findings)
			}
			refused := launch.Refused(launch.Sim, rejected.Target, rejected.Findings)
			solve = func(context.Context, assignment.Case, run.Exam) (attempt, error) {
				return attempt{Report: refused}, nil
			}
		} else if g.Status = Graded; err != nil {
			return err
		}
		if err := j.runCases(ctx, f, solve, attempts); err != nil {
			return err
		}
	}
	for _, done := range attempts {
		g.Cases = append(g.Cases, done.summary())
	}
	g.Items = score(a, attempts)
	if g.Status == Rejected {
		g.Reason = "It cannot be built and called as the assignment asks."
	}
	return nil
}

func (j *judge) build(ctx context.Context, f assignment.Function) (solver, error) {
	host, defined := load.Solution(j.File)
	switch {
	case f.Kind == assignment.Either && defined:
		f.Kind, f.Name = assignment.DevicePointers, host.Name
	case f.Kind == assignment.Either || f.Kind == assignment.Kernel:
		f.Kind = assignment.Kernel
		return j.buildKernel(ctx, f)
	default:
		host = load.HostFunction{Name: f.Name}
	}
	return j.buildHost(ctx, f, host)
}

// runCases takes the hidden cases last, so that host code cannot show in a
// visible one what it has seen of them. Only the first fault is explained.
func (j *judge) runCases(ctx context.Context, f assignment.Function, solve solver, attempts []attempt) error {
	explain, looped := true, false
	for _, hidden := range []bool{false, true} {
		for i, c := range j.Assignment.Cases {
			if c.Function != f.Name || c.Hidden != hidden {
				continue
			}
			r, err := solve(ctx, c, run.Exam{Seed: uint64(j.Assignment.Seed) + uint64(i), Explain: explain, Looped: looped})
			if err != nil {
				return err
			}
			if at := slices.IndexFunc(r.Findings, func(f finding.Finding) bool { return f.Kind == finding.Unsupported }); at >= 0 {
				return unjudged(r.Findings[at])
			}
			j.keepWarnings(r.Target.Warnings)
			r.testCase, r.Findings = c, r.Findings[:min(len(r.Findings), mostFindings)]
			attempts[i] = r
			explain, looped = explain && len(r.Findings) == 0, looped || finding.Any(r.Findings, finding.Limit)
		}
	}
	return nil
}

// keepWarnings keeps those on the student's own lines, once.
func (j *judge) keepWarnings(warnings []finding.Warning) {
	g := &j.verdict.Grade
	for _, w := range warnings {
		if w.File != program.HarnessFile && !j.Assignment.Provides(w.File) && !slices.Contains(g.Warnings, w) {
			g.Warnings = append(g.Warnings, w)
		}
	}
}

// unjudged says what we lack, where, and what can be done about it.
func unjudged(f finding.Finding) error {
	where := f.File
	if f.Line > 0 {
		where += fmt.Sprint(":", f.Line)
	}
	return errors.New(strings.Trim(fmt.Sprintf("%s: %s %s", where, f.Message, f.Fix), ": "))
}

// mostFindings is enough for a case: the first is nearly always the cause.
const mostFindings = 3

func (a attempt) summary() Case {
	c, detail := a.testCase, plainText(func(w io.Writer) error { return report.Findings(w, a.Report) })
	return Case{Name: c.Name, Hidden: c.Hidden, Size: c.Size, Right: a.right, Findings: a.Findings, Detail: strings.Trim(detail, "\n")}
}
