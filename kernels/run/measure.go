package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/target"
)

// solve runs the whole problem on one device. The verdict is nil if a launch was stopped.
func (j job) solve(ctx context.Context, e *launch.Engine, inputs problem.Distribution) (outcome, *problem.Outcome, error) {
	s, err := j.prepare(ctx, e, inputs, allInputs)
	if err != nil {
		return outcome{}, nil, err
	}
	defer s.release()
	return s.launchAndVerify(ctx)
}

func (s *stage) launchAndVerify(ctx context.Context) (ran outcome, verdict *problem.Outcome, err error) {
	if ran, err = s.launchAll(ctx, false); err == nil && !ran.stopped {
		verdict, err = s.operands.Verify(ctx)
	}
	return ran, verdict, err
}

// Accuracy is how near a kernel comes to the true result on random numbers.
type Accuracy struct {
	Error float64 // relative, and root-mean-square
	Card  string  // empty for the simulator
}

// Accuracy runs a kernel on the same numbers whatever its type, so that precisions compare.
func (m *Machine) Accuracy(ctx context.Context, t *target.Target, size problem.Size) (a Accuracy, err error) {
	if !t.Problem.Judged() {
		return a, fmt.Errorf("%s is no matrix multiply, so it has no error to measure", t.Name)
	}
	err = m.withJob(ctx, t, size, func(j job, e *launch.Engine) error {
		speed, err := j.untimed(j.solve(ctx, e, problem.Unrounded))
		if a.Error = speed.Error; e.GPU != nil {
			a.Card = e.Properties().Name
		}
		if err == nil && !speed.Verified {
			err = fmt.Errorf("%s: %s", t.Name, speed.Mistake)
		}
		return err
	})
	return a, err
}

// untimed is a Speed that has only its verdict.
func (j job) untimed(ran outcome, verdict *problem.Outcome, err error) (launch.Speed, error) {
	speed := launch.Speed{Problem: j.Problem.Name, Kernel: j.Name, Size: j.size, Variant: j.variant, Tuned: j.tuned != ""}
	switch {
	case err != nil:
	case len(ran.findings) > 0:
		speed.Mistake = ran.findings[0].Message
	case verdict.Mistake != nil:
		speed.Error, speed.Mistake = verdict.Error, verdict.Mistake.Message
	default:
		speed.Error, speed.Verified = verdict.Error, true
	}
	return speed, err
}

// measure times a job on random inputs, after verifying it on them. The problem's baseline
// alternates with it on the same arrays, if that is asked for and can be had.
func (j job) measure(ctx context.Context, e *launch.Engine, compare bool, schedule gpu.Schedule) (launch.Speed, error) {
	s, err := j.prepare(ctx, e, problem.Random, allInputs)
	if err != nil {
		return launch.Speed{}, err
	}
	defer s.release()
	speed, err := j.untimed(s.launchAndVerify(ctx))
	if err == nil && speed.Verified {
		err = timeAll(ctx, []*stage{s}, []*launch.Speed{&speed}, compare, schedule)
	}
	return speed, err
}

// timeAll times stages that share their arrays, in alternation, and fills in their speeds.
func timeAll(ctx context.Context, stages []*stage, speeds []*launch.Speed, compare bool, schedule gpu.Schedule) (err error) {
	var jobs []gpu.Job
	first := stages[0]
	for i, s := range stages {
		jobs = append(jobs, gpu.Job{})
		for _, index := range target.Order(s.plan) {
			jobs[i].Steps = append(jobs[i].Steps, gpu.Step{Module: s.module, Launch: s.bound.Calls[index]})
		}
	}
	var cublasError float64
	if compare {
		var baseline []gpu.Job
		if baseline, cublasError, err = verifiedBaseline(ctx, first.engine.GPU, first.operands); err != nil {
			return err
		}
		jobs = append(jobs, baseline...)
	}
	timings, err := first.engine.GPU.Time(ctx, schedule, jobs...)
	if err != nil {
		first.engine.Lost = true
		return err
	}
	for i, speed := range speeds {
		setRates(speed, first.operands, timings[i], timings[len(speeds):], cublasError)
	}
	return nil
}

// setRates fills in a speed from its timing, and from the baseline's if there is one.
func setRates(speed *launch.Speed, o *problem.Operands, timing gpu.Timing, baseline []gpu.Timing, baselineError float64) {
	teraflop := float64(o.Problem.FLOPs) * float64(o.Problem.Work(speed.Size)) / 1e12
	seconds := func(t gpu.Timing) float64 { return max(t.Median(), time.Nanosecond).Seconds() }
	speed.Milliseconds, speed.Spread = timing.Median().Seconds()*1e3, timing.Spread()
	if speed.TFLOPS = teraflop / seconds(timing); o.Problem.FLOPs == 0 {
		speed.Gigabytes = float64(o.Bytes()) / 1e9 / seconds(timing)
	}
	for _, cublas := range baseline {
		speed.CublasTFLOPS, speed.CublasSpread, speed.CublasError = teraflop/seconds(cublas), cublas.Spread(), baselineError
	}
}

// verifiedBaseline is cuBLAS's job on the operands, and its error, after making sure that it solves
// the same problem. There is no job if the problem has no baseline, or cuBLAS is missing.
func verifiedBaseline(ctx context.Context, card gpu.Device, o *problem.Operands) (_ []gpu.Job, relativeError float64, err error) {
	if o.Problem.Baseline == nil || o.Problem.Baseline(o) == nil {
		return nil, 0, nil
	}
	if _, err := card.CUBLAS(); errors.Is(err, gpu.ErrNoCUBLAS) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	product := o.Problem.Baseline(o)
	if err := o.Reset(ctx); err != nil {
		return nil, 0, err
	}
	if err := card.Multiply(ctx, *product); err != nil {
		return nil, 0, err
	}
	outcome, err := o.Verify(ctx)
	if err != nil {
		return nil, 0, err
	}
	if outcome.Mistake != nil {
		return nil, 0, fmt.Errorf("cuBLAS gave a wrong result: %s", outcome.Mistake.Message)
	}
	return []gpu.Job{{CUBLAS: product}}, outcome.Error, nil
}
