package run

import (
	"context"
	"errors"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/advice"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// Trace is a window on one block of a target's first launch.
type Trace struct {
	*access.Trace
	Launch   target.Launch
	Origin   Origin
	Findings []finding.Finding // met within the window
}

// Trace records a window. It runs one block and, unless the data steers the
// kernel, writes no inputs, so its cost does not grow with the size.
func (m *Machine) Trace(ctx context.Context, t *target.Target, size gemm.Size, window device.Window) (*Trace, error) {
	j, result, e, err := m.observe(ctx, t, size, func(job) device.Launch { return device.Launch{Trace: &window} })
	if err != nil {
		return nil, err
	}
	if result.Trace == nil {
		return nil, refusal(result)
	}
	return &Trace{result.Trace, j.plan[0], Origin{Card: e.card(), Blocks: 1, CountedBlocks: 1}, result.Findings}, nil
}

// About the most that Count runs.
const (
	quickMultiplyAdds = 1 << 24
	quickBlocks       = 1 << 14
)

// Count gives the counts of a target's first launch without a verdict, quickly:
// of a large problem it runs only a few blocks.
func (m *Machine) Count(ctx context.Context, t *target.Target, size gemm.Size) (*Launch, error) {
	sample := func(j job) device.Launch {
		grid := j.plan[0].Grid
		blocks := float64(grid.Count()) * min(1, quickMultiplyAdds/float64(size.MultiplyAdds()))
		return device.Launch{Count: true, Sample: device.SampleBlocks(grid, max(2, int(min(blocks, quickBlocks))))}
	}
	j, result, e, err := m.observe(ctx, t, size, sample)
	if err != nil {
		return nil, err
	}
	if result.Profile == nil {
		return nil, refusal(result)
	}
	if e.gpu == nil { // the card may be one on which the kernel would not even fit
		return new(Describe(e.Properties(), j.plan[0], j.Registers[j.plan[0].Kernel], result, nil)), nil
	}
	var simulated *device.Result
	if t.HasEvents() { // a GPU cannot count what its TMA copies
		if simulated, err = m.simulate(ctx, j, sample(j)); err != nil {
			return nil, err
		}
	}
	return new(m.describe(j, 0, simulated, result)), nil
}

func (m *Machine) simulate(ctx context.Context, j job, what device.Launch) (*device.Result, error) {
	if err := m.enter(ctx); err != nil {
		return nil, err
	}
	defer m.leave()
	return m.simulator.observe(ctx, j, what)
}

func refusal(result *device.Result) error {
	if len(result.Findings) == 0 {
		return errors.New("the launch recorded nothing")
	}
	return errors.New(result.Findings[0].Message)
}

// observe makes a first launch whose result is not wanted. What a GPU cannot
// record, because the kernel faults or makes too many accesses, the simulator does.
func (m *Machine) observe(ctx context.Context, t *target.Target, size gemm.Size, what func(job) device.Launch) (job, *device.Result, *engine, error) {
	j, err := m.newJob(t, size)
	if err == nil {
		err = m.enter(ctx)
	}
	if err != nil {
		return j, nil, nil, err
	}
	defer m.leave()
	e, _, err := m.engineFor(ctx, t)
	if err != nil {
		return j, nil, nil, err
	}
	if window := what(j).Trace; m.stopped == (stoppedRun{t, size}) || window != nil && window.Events > 0 {
		e = m.simulator
	}
	result, err := e.observe(ctx, j, what(j))
	if err == nil && e.gpu != nil && (result.Stopped || result.Trace == nil && result.Profile == nil) {
		e = m.simulator
		result, err = e.observe(ctx, j, what(j))
	}
	return j, result, e, err
}

func (e *engine) observe(ctx context.Context, j job, what device.Launch) (*device.Result, error) {
	s, err := e.stage(j)
	if err != nil {
		return nil, err
	}
	defer s.release()
	if err := errors.Join(s.uploadIfSteering(ctx), s.bound.ZeroScratch()); err != nil {
		return nil, err
	}
	return s.launch(ctx, 0, what)
}

// advise adds advice on speed to the first launch.
func (r *running) advise(ctx context.Context) error {
	launch := &r.report.Launches[0]
	if launch.Profile == nil {
		return nil
	}
	traced, err := r.simulator.observe(ctx, r.job, device.Launch{Trace: new(advice.Window(launch.Block, launch.Profile))})
	if errors.Is(err, device.ErrOutOfMemory) { // it fits only on the GPU
		return nil
	}
	if err == nil && traced.Trace != nil {
		whole := launch.Origin.scaleProfile(launch.Profile) // so that its figures are those of the counts
		launch.Advice = append(advice.For(r.simulator.Properties(), advice.Run{
			Block: launch.Block, Profile: whole, Trace: traced.Trace, SharedArrays: r.job.SharedArrays,
		}), launch.Advice...)
	}
	return err
}
