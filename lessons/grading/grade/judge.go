package grade

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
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
	outcomes := make([]outcome, len(a.Cases))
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
		if err := j.runCases(ctx, f, solve, outcomes); err != nil {
			return err
		}
	}
	for _, o := range outcomes {
		g.Cases = append(g.Cases, o.Case)
	}
	g.Items = score(a, outcomes)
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
func (j *judge) runCases(ctx context.Context, f assignment.Function, solve solver, outcomes []outcome) error {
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
			outcomes[i], explain = outcomeOf(j.Assignment.Problem(), c, r), explain && len(r.Findings) == 0
			looped = looped || slices.Contains(outcomes[i].Kinds(), finding.Limit)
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

func outcomeOf(p *problem.Problem, c assignment.Case, a attempt) outcome {
	a.Findings = a.Findings[:min(len(a.Findings), mostFindings)]
	var detail strings.Builder
	_ = report.Findings(&detail, a.Report) // a Builder takes anything
	return outcome{
		Case{Name: c.Name, Hidden: c.Hidden, Size: c.Size, Right: a.right, Findings: a.Findings, Detail: strings.Trim(ansi.Strip(detail.String()), "\n")},
		a.totals(p, c.Size),
	}
}

func (a attempt) totals(p *problem.Problem, size problem.Size) assignment.Totals {
	totals := assignment.Totals{Needed: p.Work(size), Output: p.Output(), Unreached: a.unreached}
	for _, l := range a.counted {
		if l.Profile != nil {
			totals.Tallies = append(totals.Tallies, l.Profile.Tallies...)
			totals.Work.Add(l.Profile.Work)
			totals.StaticSharedBytes = max(totals.StaticSharedBytes, l.StaticSharedBytes)
		}
	}
	return totals
}
