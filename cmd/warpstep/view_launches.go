package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"warpstep/kernels/launch"
	"warpstep/kernels/program"
	"warpstep/sim/finding"
	"warpstep/visual/watch"
)

// launchScreens opens at a launch, counted from 1, or else at the first of those kept that has a finding.
// A host function has no input but its arrays, so it is called again for each launch that was not kept.
func (p programCall) launchScreens(r *launch.Report, kept []*program.Snapshot, opening int) *watch.Launches {
	faulty := slices.IndexFunc(kept, func(s *program.Snapshot) bool { return len(s.Findings) > 0 })
	opening = cmp.Or(opening, kept[max(faulty, 0)].Number)
	var launches []watch.Options
	first := 0
	for i, made := range r.Launches {
		number := i + 1
		ofKernel := slices.IndexFunc(kept, func(s *program.Snapshot) bool { return r.Launches[s.Number-1].Kernel == made.Kernel })
		own := slices.IndexFunc(kept, func(s *program.Snapshot) bool { return s.Number == number })
		if ofKernel < 0 || own < 0 && p.function == nil {
			continue
		} else if number == opening {
			first = len(launches)
		}
		var snapshot atomic.Pointer[program.Snapshot]
		t, elsewhere := *kept[max(own, ofKernel)].Target, len(r.Findings)
		if t.Name = fmt.Sprintf("%s (launch %d)", made.Kernel, number); own >= 0 {
			snapshot.Store(kept[own])
			elsewhere -= len(kept[own].Findings)
		}
		launches = append(launches, watch.Options{
			Target: &t, Size: r.Size, OneOfSeveral: len(r.Launches) > 1, View: watch.FirstView(&t), Elsewhere: elsewhere,
			Open: func(ctx context.Context) (watch.Recorder, error) {
				if snapshot.Load() == nil {
					again, err := p.snapshotOf(ctx, number)
					if err != nil {
						return nil, err
					}
					snapshot.Store(again)
				}
				return snapshot.Load(), nil
			},
			// It runs only after Open has succeeded.
			Check: func(context.Context) ([]finding.Finding, error) { return snapshot.Load().Findings, nil },
		})
	}
	if p.function == nil {
		return watch.NewLaunches("kernel", launches, first)
	}
	return watch.NewLaunches("launch", launches, first)
}

// snapshotOf calls the host function again, as far as one of its launches.
func (p programCall) snapshotOf(ctx context.Context, number int) (kept *program.Snapshot, err error) {
	_, err = p.buildAndRun(ctx, program.Options{Sample: p.sample, Predict: true, Keep: program.Keep{Launch: number, Into: func(s *program.Snapshot) { kept = s }}})
	if err == nil && kept == nil {
		err = errors.New("the launch was refused, or it reaches too much memory to keep")
	}
	return kept, err
}
