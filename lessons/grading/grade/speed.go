package grade

import (
	"context"
	"fmt"

	"warpstep/kernels/problem"
	"warpstep/kernels/target"
	"warpstep/lessons/grading/assignment"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// timedKernel is what the worker, which cannot reach the GPU, hands on to be timed.
type timedKernel struct {
	PTX      string
	Function string
	Plan     []target.Launch
}

// keepForTiming notes the kernel for each speed item of the function. One whose
// launch cannot be worked out is left out, and earns nothing.
func (j *judge) keepForTiming(f assignment.Function, targets map[string]*target.Target) {
	a := j.Assignment
	for _, row := range a.Rubric {
		c := a.Case(row.Cases[0])
		if j.Card == nil || row.Check != assignment.Speed || c.Function != f.Name {
			continue
		}
		if plan, err := targets[c.Launch].Plan(row.Size, *j.Card); err == nil {
			j.verdict.Kernels[row.Name] = timedKernel{targets[c.Launch].PTX.Text, f.Name, plan}
		}
	}
}

// measureSpeeds lets only a kernel without findings reach the GPU.
func (g *Grader) measureSpeeds(ctx context.Context, v *verdict) error {
	for i, row := range g.Assignment.Rubric {
		if row.Check != assignment.Speed || g.GPU == nil {
			continue
		}
		item := &v.Items[i]
		kernel, launchable := v.Kernels[row.Name]
		if item.MaxPoints, item.Message = row.Points, lacks(row, v.Items[:i]); item.Message != "" {
			continue
		}
		if v.FirstFault() != nil || !launchable {
			item.Message = "Not measured: only a kernel without findings is run on the GPU."
			continue
		}
		t := &target.Target{
			Name: v.File, PTX: ptx.NewCode(kernel.PTX), Problem: g.Assignment.Problem(), Signature: g.Assignment.Function(kernel.Function).Signature(),
			Plan: func(problem.Size, device.Properties) ([]target.Launch, error) { return kernel.Plan, nil },
		}
		b, err := g.GPU.Bench(ctx, []*target.Target{t}, []problem.Size{row.Size}, nil)
		if err != nil {
			return err
		}
		switch speed := b.Results[0]; {
		case !speed.Verified:
			item.Message = fmt.Sprintf("At %v on the GPU it went wrong: %s", row.Size, speed.Mistake)
		case speed.CublasTFLOPS == 0:
			return fmt.Errorf("%w: there is no cuBLAS to compare speeds with. Install it, or leave --gpu out", ErrMachine)
		default:
			item.judgeFigure(row, speed.Ratio(), fmt.Sprintf("times the speed of cuBLAS at %v, measured on %s", row.Size, b.Device))
		}
	}
	return nil
}
