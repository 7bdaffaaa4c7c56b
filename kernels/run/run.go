package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// Options adjust a run.
type Options struct {
	Size gemm.Size // the default size when zero
	// Sample checks and counts only SampledBlocks of each launch, in the simulator.
	Sample   bool
	Progress func(Progress)
}

// SampledBlocks are the corners, the middles of the far edges, and two more.
const SampledBlocks = 8

// reporter tells a caller's function of progress, if there is one.
type reporter func(Progress)

func (r reporter) tell(stage string, done, total int) {
	if r != nil {
		r(Progress{stage, done, total})
	}
}

// Run verifies, checks and counts a kernel, and on a GPU times it. A mistake in
// the kernel is a finding in the report; an error means that we could not judge.
func (m *Machine) Run(ctx context.Context, t *target.Target, options Options) (*Report, error) {
	if err := m.enter(ctx); err != nil {
		return nil, err
	}
	defer m.leave()
	r := &running{Machine: m, progress: options.Progress}
	size := options.Size
	var err error
	if size == (gemm.Size{}) {
		r.progress.tell("choosing a size", 0, 0)
		if size, err = m.defaultSize(ctx, t); err != nil {
			return nil, err
		}
	}
	if r.job, err = m.newJob(t, size); err != nil {
		return nil, err
	}
	r.report = &Report{
		Target: r.job.Target, Name: t.Name, Compiler: r.job.Compiler, Size: size, Args: t.Signature.String(), Sampled: options.Sample,
		Notes: slices.Concat(t.Notes, r.job.variantNotes()), Findings: []finding.Finding{}, Launches: []Launch{},
	}
	return r.report, r.run(ctx)
}

// running is a run in progress.
type running struct {
	*Machine
	job      job
	progress reporter
	report   *Report
	outcome  *gemm.Outcome // nil unless the result was judged
}

func (r *running) run(ctx context.Context) error {
	e, note, err := r.engineFor(ctx, r.job.Target)
	if err != nil {
		return err
	}
	if note != "" {
		r.report.Notes = append(r.report.Notes, note)
	}
	if e.gpu == nil || r.report.Sampled {
		err = r.inSimulator(ctx)
	} else {
		err = r.onGPU(ctx, e)
	}
	if err != nil {
		return err
	}
	if err := r.explain(ctx); err != nil {
		return err
	}
	r.report.Conclude(r.outcome != nil)
	if r.report.Verdict == Pass && !r.job.Builtin && r.report.Size.Square() {
		r.report.Notes = append(r.report.Notes, r.squareNote())
	}
	if r.report.Verdict == Fail || r.report.Unsupported() || r.report.Guessed {
		return nil
	}
	if e.gpu != nil && r.outcome != nil {
		if err := r.time(ctx, e); err != nil {
			return err
		}
	}
	return r.advise(ctx)
}

func (r *running) squareNote() string {
	const tested = "Only a square size was tested"
	switch {
	case r.job.Signature.Sides() == 0:
		return tested + ", which hides a mix-up of M, N and K. It is compiled in, so change the constants to try another."
	case r.job.Signature.Sides() == 1:
		return tested + ", since the kernel " + r.job.WhySquare() + "."
	case r.job.EqualSides[0] != "":
		return fmt.Sprintf("%s. The kernel takes two sizes, and is right only where %s equals %s.", tested, r.job.EqualSides[0], r.job.EqualSides[1])
	}
	return "A square size hides a mix-up of M, N and K, and a multiple of the tile hides mistakes at the edges. Try a size such as 100x77x53 too."
}

func (r *running) inSimulator(ctx context.Context) error {
	r.report.Device = Sim
	simulate := func(ctx context.Context) (results, error) { return r.solve(ctx, r.simulator, "simulating") }
	if r.report.Sampled {
		simulate = r.sample
	}
	ran, err := simulate(ctx)
	r.report.Checked = ran.coverage()
	r.report.Findings = append(r.report.Findings, ran.findings()...)
	for index, result := range ran {
		r.report.Launches = append(r.report.Launches, r.describe(r.job, index, result, nil))
	}
	return err
}

func (r *running) sample(ctx context.Context) (results, error) {
	r.progress.tell("checking a few blocks", 0, 0)
	s, err := r.sampleStage(ctx, r.job)
	if err != nil {
		return nil, err
	}
	defer s.release()
	r.report.Verified = "not judged: only a sample of the blocks was run"
	return s.launchAll(ctx, SampledBlocks, device.Launch{})
}

func (r *running) onGPU(ctx context.Context, e *engine) error {
	r.report.Device, r.report.Card = GPU, e.card()
	r.progress.tell("checking in the simulator", 0, 0)
	checked, err := r.check(ctx, r.job)
	if err != nil {
		return err
	}
	r.report.Checked, r.report.Unchecked = checked.coverage(), len(checked) == 0
	r.report.Findings = append(r.report.Findings, checked.findings()...)
	if r.report.Unchecked && r.job.Builtin {
		if err := r.checkSmaller(ctx); err != nil {
			return err
		}
	}
	if checked.faulted() {
		r.stopped = stoppedRun{r.job.Target, r.report.Size}
		r.report.Verified = "not judged: a kernel that the checks stop is kept off the GPU"
		r.report.Launches = append(r.report.Launches, r.describe(r.job, 0, checked[0], nil))
		return nil
	}
	ran, err := r.solve(ctx, e, "running on the GPU")
	if !checked.has(finding.Misaligned) && !checked.has(finding.OutOfBounds) { // or the GPU only says the same, with no line
		r.report.Findings = append(r.report.Findings, ran.findings()...)
	}
	for index, result := range ran {
		var simulated *device.Result
		if index < len(checked) {
			simulated = checked[index]
		}
		r.report.Launches = append(r.report.Launches, r.describe(r.job, index, simulated, result))
	}
	return err
}

// solve launches the whole problem once, counting it, and judges the result.
func (r *running) solve(ctx context.Context, e *engine, doing string) (results, error) {
	s, err := e.stage(r.job)
	if err != nil {
		return nil, err
	}
	defer s.release()
	r.progress.tell("writing the inputs", 0, 0)
	if err := s.Upload(ctx); err != nil {
		return nil, err
	}
	r.progress.tell(doing, 0, 0)
	ran, err := s.launchAll(ctx, 0, device.Launch{Count: true, Progress: func(done, total int) { r.progress.tell(doing, done, total) }})
	if err != nil {
		return nil, err
	}
	for _, result := range ran {
		r.report.Output += string(result.Output)
	}
	switch {
	case ran.stopped():
		r.stopped = stoppedRun{r.job.Target, r.report.Size}
		r.report.Verified = "not judged: the launch did not finish"
		if e.gpu != nil {
			r.report.Verified += " on the GPU"
		}
	case !r.job.Signature.Multiplies():
		r.report.Verified = "not judged: the kernel is no matrix multiply"
	default:
		r.progress.tell("verifying", 0, 0)
		if r.outcome, err = s.Verify(ctx); err == nil {
			r.report.Formula, r.report.Verified = r.outcome.Formula, r.outcome.Method
		}
	}
	return ran, err
}

// time measures a kernel that has passed. Loading cuBLAS takes longer than all
// the rest of a small run, where the comparison would say little.
func (r *running) time(ctx context.Context, e *engine) error {
	r.progress.tell("timing", 0, 0)
	compare := r.job.Builtin || r.report.Size.MultiplyAdds() >= gemm.Cube(512).MultiplyAdds()
	speed, err := e.measure(ctx, r.job, compare, gpu.Schedule{Rounds: 10, Budget: 300 * time.Millisecond})
	if err != nil {
		return err
	}
	if !speed.Verified {
		r.report.Findings = append(r.report.Findings, finding.Finding{Kind: finding.WrongResult, Message: speed.Mistake})
		r.report.Conclude(true)
		return nil
	}
	r.report.Speed = &speed
	return nil
}
