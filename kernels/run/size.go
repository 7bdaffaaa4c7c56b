package run

import (
	"cmp"
	"context"
	"time"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// The default sizes. A laptop's watchdog ends launches that take long.
const (
	simulatorSide = 256
	largestSide   = 4096
	longestLaunch = 500 * time.Millisecond
)

// DefaultSize is 256³ in the simulator, and on a GPU the largest size up to
// 4096³ at which a launch stays under half a second.
func (m *Machine) DefaultSize(ctx context.Context, t *target.Target) (gemm.Size, error) {
	if err := m.enter(ctx); err != nil {
		return gemm.Size{}, err
	}
	defer m.leave()
	return m.defaultSize(ctx, t)
}

func (m *Machine) defaultSize(ctx context.Context, t *target.Target) (gemm.Size, error) {
	size := gemm.Cube(simulatorSide)
	if own := cmp.Or(t.Size, t.DefaultSize); own != (gemm.Size{}) {
		return own, nil
	}
	e, _, err := m.engineFor(ctx, t)
	if err != nil || e.gpu == nil || !t.Signature.Multiplies() || !t.Builtin && m.fixedGrid(t) {
		return size, err
	}
	if !t.Builtin { // a kernel that goes wrong is best explained small, and is not to hang the card
		j, err := m.newJob(t, size)
		if err != nil {
			return size, err
		}
		if checked, err := m.check(ctx, j); err != nil || len(checked.findings()) > 0 && !checked.has(finding.Unsupported) {
			return size, err
		}
	}
	for side := simulatorSide; side < largestSide; side *= 2 {
		elapsed, err := m.timeOnce(ctx, e, t, gemm.Cube(side))
		// Twice the side is eight times the work, and four times the memory.
		if next := gemm.Cube(2 * side); err != nil || 8*elapsed > longestLaunch || !fits(e, t, next) {
			return gemm.Cube(side), err
		}
	}
	return gemm.Cube(largestSide), nil
}

// fixedGrid reports whether the grid is the same whatever the size.
func (m *Machine) fixedGrid(t *target.Target) bool {
	small, smallErr := t.Plan(gemm.Cube(simulatorSide), m.properties)
	large, largeErr := t.Plan(gemm.Cube(largestSide), m.properties)
	return smallErr != nil || largeErr != nil || small[0].Grid == large[0].Grid
}

func fits(e *engine, t *target.Target, size gemm.Size) bool {
	operands, err := gemm.Random(size, t.Signature, seed).Place(e.Device)
	return err == nil && operands.Free() == nil
}

// timeOnce is the time of one launch on zeros. One that is stopped counts as too long.
func (m *Machine) timeOnce(ctx context.Context, e *engine, t *target.Target, size gemm.Size) (time.Duration, error) {
	j, err := m.newJob(t, size)
	if err != nil {
		return 0, err
	}
	s, err := e.stage(j)
	if err != nil {
		return 0, err
	}
	defer s.release()
	if err := s.uploadIfSteering(ctx); err != nil {
		return 0, err
	}
	ran, err := s.launchAll(ctx, 0, device.Launch{})
	if ran.stopped() {
		return longestLaunch, nil
	}
	var longest time.Duration
	for _, result := range ran {
		longest = max(longest, result.Elapsed)
	}
	return longest, err
}
