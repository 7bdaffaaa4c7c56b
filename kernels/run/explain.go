package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// explainBudget bounds the experiments. One that does not finish proves nothing,
// and the finding then stands without its explanation.
const explainBudget = 10 * time.Second

// explain adds to the findings what only the problem can tell. It finds out by
// running the kernel again at other sizes, so it holds for kernels of any style.
func (r *running) explain(ctx context.Context) error {
	report := r.report
	if r.outcome != nil && r.outcome.Mistake != nil {
		report.Findings, report.Map = append(report.Findings, r.place(r.outcome.Mistake)), r.outcome.Mistake.Map
	}
	finding.Sort(report.Findings)
	if len(report.Findings) == 0 {
		return nil
	}
	r.progress.tell("looking for the cause", 0, 0)
	limited, cancel := context.WithTimeout(ctx, explainBudget)
	defer cancel()
	if exam := r.job.exam; exam != nil && !exam.Explain {
		return nil
	} else if exam != nil {
		limited = ctx
	}
	r.setAsideGuesses(ctx)
	if len(report.Findings) == 0 || !r.job.Signature.Multiplies() {
		return ctx.Err()
	}
	first := &report.Findings[0]
	if r.job.Signature.Sides() == 0 { // it can run at no other size
		r.blamePairing(limited, first)
		return ctx.Err()
	}
	if r.blameLaunch(limited, first) {
		return ctx.Err()
	}
	switch first.Kind {
	case finding.Misaligned, finding.OutOfBounds, finding.Barrier, finding.Race, finding.Uninitialized:
		if !r.blameRemainders(limited, first) && !r.blameShape(limited, first) {
			r.blameLoop(first)
		}
	case finding.WrongResult:
		if !r.blameShape(limited, first) {
			r.blamePairing(limited, first)
		}
	default:
	}
	return ctx.Err()
}

// place puts a wrong result at the line that stores it.
func (r *running) place(mistake *gemm.Mistake) finding.Finding {
	f, launch := mistake.Finding, r.report.Launches[0]
	f.Position = r.job.Start // unless a line stores it
	for _, line := range launch.Lines {
		if f.Element != nil && line.Array == f.Element.Array && line.Op != access.Load.String() {
			f.File, f.Line = line.File, line.Line
		}
	}
	if len(r.report.Findings) > 0 {
		f.Message, f.Fix = mistake.Place+" The findings above are the likely cause.", ""
	}
	return f
}

// blameShape says so if the kernel is right at each square size that has one of this size's sides.
func (r *running) blameShape(ctx context.Context, f *finding.Finding) bool {
	size := r.report.Size
	if size.Square() {
		return false
	}
	sides := []int{r.shrink(size.M), r.shrink(size.N), r.shrink(size.K)}
	slices.Sort(sides)
	for _, side := range slices.Compact(sides) {
		if !slices.ContainsFunc(r.squareJobs(side), func(j job) bool { return r.passes(ctx, j) }) {
			return false
		}
	}
	f.Message += fmt.Sprintf(" Square sizes pass (%v does) and this one fails, so one of M, N and K stands where another belongs.", gemm.Cube(sides[0]))
	return true
}

// squareJobs lists the ways to run a cube. A grid that does not follow the size
// is scaled to it, with x along either side of C.
func (r *running) squareJobs(side int) []job {
	j, err := r.newJob(r.job.Target, gemm.Cube(side))
	if err != nil {
		return nil
	}
	if !r.fixedGrid(r.job.Target) {
		return []job{j}
	}
	scaled := func(alongX, alongY int) job {
		first := j.plan[0]
		first.Grid.X, first.Grid.Y = arith.Ceil(first.Grid.X*side, alongX), arith.Ceil(first.Grid.Y*side, alongY)
		return job{Target: j.Target, problem: j.problem, plan: []target.Launch{first}, exam: j.exam}
	}
	return []job{scaled(r.report.Size.N, r.report.Size.M), scaled(r.report.Size.M, r.report.Size.N)}
}

func (r *running) passes(ctx context.Context, j job) bool {
	outcome := r.try(ctx, j)
	return outcome != nil && outcome.Mistake == nil
}

// try gives the verdict on a job in the simulator, or nil if it did not finish or left its arrays.
func (r *running) try(ctx context.Context, j job) *gemm.Outcome {
	s, err := r.simulator.stage(j)
	if err != nil {
		return nil
	}
	defer s.release()
	if s.Upload(ctx) != nil {
		return nil
	}
	if ran, err := s.launchAll(ctx, 0, device.Launch{}); err != nil || ran.stopped() || ran.has(finding.OutOfBounds) {
		return nil
	}
	outcome, _ := s.Verify(ctx)
	return outcome
}
