package run

import (
	"context"
	"errors"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/device"
)

// stage is a job whose arrays are on a device, zero-filled at first.
type stage struct {
	job
	*gemm.Operands
	engine *engine
	module device.Module
	bound  *target.Bound
}

func (e *engine) stage(j job) (*stage, error) {
	operands, err := j.problem.Place(e.Device)
	if err != nil {
		return nil, err
	}
	s, err := e.stageOn(j, operands)
	if err != nil {
		return nil, errors.Join(err, operands.Free())
	}
	return s, nil
}

func (e *engine) stageOn(j job, operands *gemm.Operands) (*stage, error) {
	module, err := e.load(codeOf(j.Target, j.plan))
	if err != nil {
		return nil, err
	}
	bound, err := target.Bind(j.plan, e.Device, operands)
	if err != nil {
		return nil, err
	}
	return &stage{j, operands, e, module, bound}, nil
}

// release frees the arrays. Freeing fails only on a GPU that is already lost,
// and whatever lost it has been reported.
func (s *stage) release() { _, _ = s.bound.Free(), s.Free() }

// uploadIfSteering writes the inputs unless zeros give the very same accesses.
func (s *stage) uploadIfSteering(ctx context.Context) error {
	if s.DataDependent {
		return s.Upload(ctx)
	}
	return nil
}

// stepsPerMultiplyAdd is several times what the plainest loop takes.
const stepsPerMultiplyAdd = 64

// call fills in the kernel, geometry and arguments of one of the plan's launches.
func (s *stage) call(index int, observe device.Launch) device.Launch {
	planned := s.bound.Calls[index]
	observe.Kernel, observe.Grid, observe.Block, observe.SharedBytes = planned.Kernel, planned.Grid, planned.Block, planned.SharedBytes
	observe.Args, observe.SharedArrays, observe.Facts = planned.Args, s.SharedArrays, s.Facts(func() []device.Buffer { return s.SharedArrays })
	if s.exam != nil {
		observe.Budget = s.exam.Budget(s.problem.Size, planned.Grid.Count())
	} else if s.problem.Signature.Multiplies() { // a right kernel with few blocks is slow, not endless
		share := float64(s.problem.Size.MultiplyAdds()) / float64(max(1, planned.Grid.Count()))
		observe.Budget = max(device.DefaultBudget, int64(stepsPerMultiplyAdd*share/float64(max(1, min(planned.Block.Count(), access.WarpSize)))))
	}
	return observe
}

func (s *stage) launch(ctx context.Context, index int, observe device.Launch) (*device.Result, error) {
	result, err := s.module.Launch(ctx, s.call(index, observe))
	if s.engine.gpu != nil && (err != nil || result.Stopped) {
		s.engine.spoiled = true
	}
	return result, err
}

// launchAll goes through the plan until a launch is stopped. With blocks above
// zero, only a sample of so many runs in each launch. The results are listed as
// in the plan, and are empty for launches that were not reached.
func (s *stage) launchAll(ctx context.Context, blocks int, observe device.Launch) (results, error) {
	all := make(results, len(s.plan))
	for index := range all {
		all[index] = new(device.Result)
	}
	for _, index := range target.Order(s.plan) {
		planned := s.plan[index]
		if observe.Sample = nil; blocks > 0 && blocks < planned.Grid.Count() {
			observe.Sample = device.SampleBlocks(planned.Grid, blocks)
		}
		result, err := s.launch(ctx, index, observe)
		if err != nil {
			return nil, err
		}
		if all[index] = result; result.Stopped {
			break
		}
	}
	return all, nil
}
