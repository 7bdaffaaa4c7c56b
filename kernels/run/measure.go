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
	if compare && first.Problem.Baseline != nil && first.Problem.Baseline(first.operands) != nil {
		baseline := first.Problem.Baseline(first.operands)
		if cublasError, err = first.verifyCUBLAS(ctx, *baseline); err == nil {
			jobs = append(jobs, gpu.Job{CUBLAS: baseline})
		} else if !errors.Is(err, gpu.ErrNoCUBLAS) {
			return err
		}
	}
	timings, err := first.engine.GPU.Time(ctx, schedule, jobs...)
	if err != nil {
		first.engine.Lost = true
		return err
	}
	teraflop := float64(first.Problem.FLOPs) * float64(first.Problem.Work(first.size)) / 1e12
	seconds := func(t gpu.Timing) float64 { return max(t.Median(), time.Nanosecond).Seconds() }
	for i, speed := range speeds {
		speed.Milliseconds, speed.Spread = timings[i].Median().Seconds()*1e3, timings[i].Spread()
		if speed.TFLOPS = teraflop / seconds(timings[i]); first.Problem.FLOPs == 0 {
			speed.Gigabytes = float64(first.operands.Bytes()) / 1e9 / seconds(timings[i])
		}
		if len(timings) > len(speeds) {
			cublas := timings[len(speeds)]
			speed.CublasTFLOPS, speed.CublasSpread, speed.CublasError = teraflop/seconds(cublas), cublas.Spread(), cublasError
		}
	}
	return nil
}

// verifyCUBLAS makes sure that the baseline solves the same problem, and gives its error.
func (s *stage) verifyCUBLAS(ctx context.Context, product gpu.GEMM) (float64, error) {
	if _, err := s.engine.GPU.CUBLAS(); err != nil {
		return 0, err
	}
	if err := s.operands.Reset(ctx); err != nil {
		return 0, err
	}
	if err := s.engine.GPU.Multiply(ctx, product); err != nil {
		return 0, err
	}
	outcome, err := s.operands.Verify(ctx)
	if err != nil {
		return 0, err
	}
	if outcome.Mistake != nil {
		return 0, fmt.Errorf("cuBLAS gave a wrong result: %s", outcome.Mistake.Message)
	}
	return outcome.Error, nil
}
