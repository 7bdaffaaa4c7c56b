package run

import (
	"context"
	"math"
	"slices"
	"time"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// explain has the problem look for the findings' cause.
func (r *running) explain(ctx context.Context) {
	report, j := r.report, r.job
	if finding.Sort(report.Findings); len(report.Findings) == 0 || j.Problem.Explain == nil || r.Exam != nil && !r.Exam.Explain {
		return
	}
	r.Progress.Tell("looking for the cause", 0, 0)
	d := &problem.Diagnosis{
		Lab: lab{r}, Size: j.size, Signature: j.Signature, Doubt: j.Doubt, Grid: j.plan[0].Grid, Block: j.plan[0].Block,
		FixedGrid: fixedGrid(j.Target, r.engine.Properties()), TimeLimit: 10 * time.Second, Findings: report.Findings, Outcome: r.outcome,
	}
	if r.Exam != nil {
		d.TimeLimit = math.MaxInt64
	}
	j.Problem.Explain(ctx, d)
	report.Findings, report.Notes, report.Guessed = d.Findings, append(report.Notes, d.Notes...), d.Guessed
	if d.Unjudged != "" {
		report.Verified, report.Formula, report.Map, r.outcome = d.Unjudged, "", nil, nil
	}
}

// lab is a problem.Lab for a run's kernel.
type lab struct{ *running }

func (l lab) jobFor(trial problem.Trial) (job, error) {
	t := *l.job.Target
	if trial.Signature != nil {
		t.Signature = *trial.Signature
	}
	j, err := l.newJob(&t, trial.Size)
	if err == nil && trial.Grid != nil {
		j.plan = slices.Clone(j.plan)
		j.plan[0].Grid = trial.Grid(j.plan[0].Grid)
	}
	return j, err
}

func (l lab) Solve(ctx context.Context, trial problem.Trial) *problem.Outcome {
	j, err := l.jobFor(trial)
	if err != nil {
		return nil
	}
	ran, outcome, _ := j.solve(ctx, l.Simulator, problem.Exact)
	if finding.Any(ran.findings, finding.OutOfBounds) {
		return nil
	}
	return outcome
}

func (l lab) Lacks(ctx context.Context, trial problem.Trial, kind finding.Kind) bool {
	j, err := l.jobFor(trial)
	if err != nil {
		return false
	}
	ran, err := j.launchOnce(ctx, l.Simulator, checkInputs, true)
	return err == nil && !ran.stopped && !finding.Any(ran.findings, kind)
}

func (l lab) Trace(ctx context.Context, size problem.Size, steps int) (_ *access.Trace, block int, shape device.Dim3) {
	j, err := l.newJob(l.job.Target, size)
	if err != nil {
		return nil, 0, shape
	}
	block = min(1, j.plan[0].Grid.Count()-1)
	trace, err := launch.Replay(ctx, j.call(0), device.Window{Block: block, Steps: steps}, j.once(l.Simulator))
	if err != nil || len(trace.Findings) > 0 {
		return nil, 0, shape
	}
	return trace.Trace, block, j.plan[0].Block
}

func (l lab) Mentions(words ...string) bool { return l.job.Mentions(l.job.plan[0].Kernel, words...) }

func (l lab) NameOf(dimension problem.Role) string { return l.job.Scope.NameOf(dimension) }
