package run

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"warpstep/kernels/problem/gemm"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// results are those of a plan's launches.
type results []*device.Result

func (r results) stopped() bool {
	return slices.ContainsFunc(r, func(result *device.Result) bool { return result.Stopped })
}

// faulted reports whether it was the kernel's own mistake that stopped a launch.
func (r results) faulted() bool { return r.stopped() && !r.has(finding.Unsupported) }

func (r results) findings() []finding.Finding {
	var all []finding.Finding
	for _, result := range r {
		all = append(all, result.Findings...)
	}
	return all
}

func (r results) has(kind finding.Kind) bool {
	return slices.ContainsFunc(r.findings(), func(f finding.Finding) bool { return f.Kind == kind })
}

// What the checks may take beside a GPU's run.
const (
	checkBudget = 2 * time.Second
	// checkBytes of true inputs stand at each end of a large array. With zeros alone,
	// two racing stores would hold the same value, which is no race.
	checkBytes = 4 << 20
)

// sampleStage puts a job in the simulator, with enough data to check some of its blocks.
func (m *Machine) sampleStage(ctx context.Context, j job) (*stage, error) {
	s, err := m.simulator.stage(j)
	if err != nil {
		return nil, err
	}
	if j.DataDependent {
		err = s.Upload(ctx)
	} else {
		err = s.UploadEnds(ctx, checkBytes)
	}
	if err = errors.Join(err, s.bound.ZeroScratch()); err != nil {
		s.release()
		return nil, err
	}
	return s, nil
}

// check simulates the first and last blocks, and then as many as the budget
// allows. It returns nothing if even those two are too much.
func (m *Machine) check(ctx context.Context, j job) (results, error) {
	deadline := time.Now().Add(checkBudget)
	s, err := m.sampleStage(ctx, j)
	if errors.Is(err, device.ErrOutOfMemory) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer s.release()
	limited, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()

	var covered results
	total := j.plan[0].Grid.Count()
	for done, blocks := 0, min(2, max(total, 1)); blocks > done; {
		started := time.Now()
		latest, err := s.launchAll(limited, blocks, device.Launch{})
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			break
		}
		if err != nil || latest.stopped() {
			return latest, err
		}
		// Blocks run in waves, one on each core. Half of the time left is a margin.
		cores := runtime.GOMAXPROCS(0)
		wave := time.Since(started)/time.Duration(arith.Ceil(blocks, cores)) + 1
		fit := int(time.Until(deadline)/2/wave) * cores
		if covered, done, blocks = latest, blocks, total; fit < total {
			blocks = min(fit, SampledBlocks)
		}
	}
	return covered, nil
}

// checkSmaller checks one of our own kernels on a small problem, where a single
// block of the real one is too much, as a persistent block can be.
func (r *running) checkSmaller(ctx context.Context) error {
	size := gemm.Cube(simulatorSide)
	j, err := r.newJob(r.job.Target, size)
	if err != nil {
		return nil //nolint:nilerr // this variant is not for that size, so the run stays unchecked
	}
	checked, err := r.check(ctx, j)
	if len(checked) > 0 {
		r.report.Checked, r.report.Unchecked = fmt.Sprintf("only at %v, as a block of this size takes too long: %s", size, checked.coverage()), false
		r.report.Findings = append(r.report.Findings, checked.findings()...)
	}
	return err
}

// coverage says which blocks the checks saw.
func (r results) coverage() string {
	if len(r) == 0 {
		return fmt.Sprintf("NOT RUN: the simulator cannot do a block of this problem in %v; use a smaller --size", checkBudget)
	}
	profile := r[0].Profile
	switch {
	case r.stopped() || profile == nil:
		return "in the simulator, until the launch was stopped"
	case profile.Sampled():
		which := "the first, last and edge ones"
		if profile.CountedBlocks <= 2 {
			which = "the first and last"
		}
		return fmt.Sprintf("%d of %d blocks (%s), in the simulator", profile.CountedBlocks, profile.Blocks, which)
	}
	return "every block, in the simulator"
}
