package nbody

import (
	"errors"
	"math"
	"testing"

	"warpstep/kernels/gpu/stream"
	"warpstep/kernels/hetero/host"
	"warpstep/kernels/hetero/pipeline"
	"warpstep/sim/card"
)

// take takes the step on two simulators, in slices that divide nothing.
func take[T host.Real](t *testing.T, s *Step[T]) error {
	t.Helper()
	plan := pipeline.Plan{Size: s.Size(), Slice: pipeline.Extent{M: 131, N: 1, K: 149}}
	p, err := pipeline.Open(s, plan, 2, stream.Simulate(t.Context(), card.H100()), stream.Simulate(t.Context(), card.H100()))
	if err != nil {
		return err
	}
	_, err = p.Run(t.Context())
	return errors.Join(err, p.Close())
}

func TestAgreesWithFloat64(t *testing.T) {
	t.Run("fp32", agrees[float32])
	t.Run("fp64", agrees[float64])
}

func agrees[T host.Real](t *testing.T) {
	t.Helper()
	s := Cloud[T](601)
	if compared, _, err := s.Verify(func() error { return take(t, s) }); err != nil || compared != 601 {
		t.Errorf("%d bodies were compared: %v", compared, err)
	}
	_, _, err := s.Verify(func() error {
		defer func(mass T) { s.Masses[600] = mass }(s.Masses[600])
		s.Masses[600] = 0
		return take(t, s)
	})
	if !errors.Is(err, host.ErrWrong) {
		t.Errorf("leaving out one body gave %v", err)
	}
}

func TestTwoBodiesFallTogether(t *testing.T) {
	s := &Step[float64]{Masses: []float64{8, 4}, Now: []State[float64]{{}, {Position: [3]float64{2, 0, 0}}}, Next: make([]State[float64], 2)}
	if err := take(t, s); err != nil {
		t.Fatal(err)
	}
	for i, pull := range []float64{1, -2} { // the other's mass over the distance squared
		if got := s.Next[i].Velocity[0] / timeStep; math.Abs(got-pull) > 1e-3 {
			t.Errorf("body %d accelerates by %v, want %v", i, got, pull)
		}
	}
}
