package run

import (
	"context"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/target"
	"warpstep/sim/prediction"
)

// Predict gives a target's time at any size, from a few blocks of each launch. Nothing is verified.
func (m *Machine) Predict(ctx context.Context, t *target.Target, size problem.Size, detail prediction.Detail) (*launch.Forecast, error) {
	if err := m.Lock(ctx); err != nil {
		return nil, err
	}
	defer m.Unlock()
	j, err := m.newJob(t, size, m.Simulator.Properties())
	if err != nil {
		return nil, err
	}
	s, err := j.prepare(ctx, m.Simulator, problem.Exact, noInputs)
	if err != nil {
		return nil, err
	}
	defer s.release()
	forecast := &launch.Forecast{Size: j.size, Launches: make([]launch.Launch, len(s.plan))}
	for _, index := range target.Order(s.plan) {
		call := launch.Call{Launch: s.call(index), Simulate: s.launcher(index)}
		call.Predict = detail
		result, err := call.Forecast(ctx)
		if err != nil {
			return nil, err
		}
		forecast.Launches[index] = result.Describe(m.Simulator.Properties(), call.Launch)
	}
	return forecast, nil
}
