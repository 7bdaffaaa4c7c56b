package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// Function calls a host function on an instance, under the checks. If the result is right, and then is not
// nil, it calls then while the arrays are still on the device. The device is left with the function's memory in it.
type Function func(ctx context.Context, on device.Device, in *problem.Instance, then func(*problem.Operands, Repeat) error) (*launch.Report, error)

// Repeat does to the device again all that the function did, and gives the sum of its launches' event times.
type Repeat func(context.Context) (time.Duration, error)

func (m *Machine) benchFunction(ctx context.Context, b *Benchmark, s Subject, size problem.Size) (speed launch.Speed, err error) {
	// Exact inputs prove the function right. Random ones are then timed.
	at := func(size problem.Size) (launch.Speed, error) {
		speed, err := m.callFunction(ctx, s, size, problem.Exact)
		if err == nil && speed.Verified {
			speed, err = m.callFunction(ctx, s, size, problem.Random)
		}
		return speed, err
	}
	speed, err = at(cmp.Or(size, s.Problem.Default))
	for size.IsZero() && err == nil && speed.Verified {
		next, growErr := m.largerSize(ctx, s, speed)
		if err = growErr; next.IsZero() {
			break
		}
		speed, err = at(next)
	}
	if speed.Verified {
		b.note("A host function's time is the sum of its launches' event times. Its copies, memsets, allocations and host code are left out.")
	}
	return speed, err
}

// largerSize is the largest of the problem's that should be short enough, given the speed at a smaller one. It is zero if there is none.
func (m *Machine) largerSize(ctx context.Context, s Subject, known launch.Speed) (problem.Size, error) {
	e, err := m.GPU(ctx, true)
	if err != nil {
		return problem.Size{}, err
	}
	for _, size := range slices.Backward(s.Problem.Larger) {
		growth := float64(s.Problem.Work(size)) / float64(s.Problem.Work(known.Size))
		if _, err := s.Fit(size); err == nil && growth > 1 && growth*known.Milliseconds <= float64(longestLaunch.Milliseconds()) && fits(e, s.Target, size) {
			return size, nil
		}
	}
	return problem.Size{}, nil
}

func (m *Machine) callFunction(ctx context.Context, s Subject, size problem.Size, inputs problem.Distribution) (launch.Speed, error) {
	e, err := m.GPU(ctx, false)
	if err != nil {
		return launch.Speed{}, err
	}
	e.Lost = true // the function leaves its memory behind
	return s.Call(ctx, e.GPU, size, inputs)
}

// Call verifies the subject's Function at a size, and times it if the inputs are random.
func (s Subject) Call(ctx context.Context, card gpu.Device, size problem.Size, inputs problem.Distribution) (launch.Speed, error) {
	untimed := launch.Speed{Problem: s.Problem.Name, Kernel: s.Name, Size: size}
	speed := untimed
	var then func(*problem.Operands, Repeat) error
	if inputs == problem.Random {
		then = func(o *problem.Operands, repeat Repeat) error { return timeFunction(ctx, card, o, repeat, &speed) }
	}
	r, err := s.Function(ctx, card, s.Problem.Instance(size, s.Signature, inputs, 1), then)
	if err != nil {
		return untimed, err
	}
	// What the simulator lacks is no mistake, and does not keep a launch off the GPU.
	switch mistake := slices.IndexFunc(r.Findings, func(f finding.Finding) bool { return f.Kind != finding.Unsupported }); {
	case mistake >= 0:
		untimed.Mistake = r.Findings[mistake].Message
	case !r.Right() && r.Unsupported():
		return untimed, fmt.Errorf("%s cannot be timed: %s", s.Name, r.Findings[0].Message)
	case !r.Right():
		untimed.Mistake = fmt.Sprintf("It gave no result: %s.", r.Verified)
	case r.NoKernelRan:
		untimed.Mistake = "No kernel ran. The result must be computed by kernels, and not on the host."
	default:
		speed.Verified = true
		return speed, nil
	}
	return untimed, nil
}

// timeFunction starts each round from the first contents of the arrays, since a later launch's grid may
// follow from an earlier one's result. The last round's result is verified, to show that it did the same work.
func timeFunction(ctx context.Context, card gpu.Device, o *problem.Operands, repeat Repeat, speed *launch.Speed) error {
	timings, err := gpu.Schedule{}.Interleave(ctx, func() (time.Duration, error) {
		if err := o.Reset(ctx); err != nil {
			return 0, err
		}
		return repeat(ctx)
	})
	if err != nil {
		return err
	}
	outcome, err := o.Verify(ctx)
	if err != nil {
		return err
	} else if outcome.Mistake != nil {
		return fmt.Errorf("%s cannot be timed: it was right once, but not when its launches were repeated. %s", speed.Kernel, outcome.Mistake.Place)
	}
	jobs, baselineError, err := verifiedBaseline(ctx, card, o)
	var baseline []gpu.Timing
	if err == nil && jobs != nil {
		baseline, err = card.Time(ctx, gpu.Schedule{}, jobs...)
	}
	speed.Error = outcome.Error
	setRates(speed, o, timings[0], baseline, baselineError)
	return err
}
