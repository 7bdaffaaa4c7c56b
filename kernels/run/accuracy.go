package run

import (
	"context"
	"fmt"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/device"
)

// Accuracy is how near a kernel comes to the true product of random numbers.
type Accuracy struct {
	Error float64 // as gemm.Operands.RelativeError gives it
	Card  string  // empty for the simulator
}

// Accuracy runs a kernel on the same numbers whatever its type, so that precisions compare.
func (m *Machine) Accuracy(ctx context.Context, t *target.Target, size gemm.Size) (Accuracy, error) {
	j, err := m.newJob(t, size)
	if err == nil {
		err = m.enter(ctx)
	}
	if err != nil {
		return Accuracy{}, err
	}
	defer m.leave()
	if !t.Signature.Multiplies() {
		return Accuracy{}, fmt.Errorf("%s is no matrix multiply, so it has no error to measure", t.Name)
	}
	e, _, err := m.engineFor(ctx, t)
	if err != nil {
		return Accuracy{}, err
	}
	j.problem = gemm.Unrounded(size, t.Signature, seed)
	s, err := e.stage(j)
	if err != nil {
		return Accuracy{}, err
	}
	defer s.release()
	relative, err := s.relativeError(ctx)
	return Accuracy{relative, e.card()}, err
}

func (s *stage) relativeError(ctx context.Context) (float64, error) {
	if err := s.UploadFactors(ctx); err != nil {
		return 0, err
	}
	ran, err := s.launchAll(ctx, 0, device.Launch{})
	if err != nil {
		return 0, err
	}
	if findings := ran.findings(); len(findings) > 0 {
		return 0, fmt.Errorf("%s: %s", s.Name, findings[0].Message)
	}
	return s.RelativeError()
}
