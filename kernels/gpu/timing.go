package gpu

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"warpstep/sim/device"
)

// Job is work that is timed as one: its steps in order, or else a cuBLAS product.
type Job struct {
	Steps  []Step
	CUBLAS *GEMM
}

// Step is a launch from a module that the timing device loaded. It is never probed.
type Step struct {
	Module device.Module
	Launch device.Launch
}

// Schedule says how long to go on timing. Its zero value suits a benchmark.
type Schedule struct {
	// Rounds is the most samples to take of each job; 0 means 30.
	Rounds int
	// Budget ends the timing early, though never before 3 rounds; 0 means a second.
	Budget time.Duration
}

const (
	warmUpRounds = 2
	minRounds    = 3
)

// ErrForeignModule is a caller's mistake in a Step.
var ErrForeignModule = errors.New("a job's module was not loaded on the GPU that times it")

func (s Schedule) budget() time.Duration { return cmp.Or(s.Budget, time.Second) }

// Longest is the most that timing can take, if no round takes longer than given.
func (s Schedule) Longest(round time.Duration) time.Duration {
	return s.budget() + (warmUpRounds+minRounds)*round
}

// needsRound reports whether another round is due.
func (s Schedule) needsRound(done int, spent time.Duration) bool {
	return done < cmp.Or(s.Rounds, 30) && (done < minRounds || spent < s.budget())
}

// Interleave calls the samplers round-robin, so that they share any drift in the clock. They must be warm.
func (s Schedule) Interleave(ctx context.Context, samplers ...func() (time.Duration, error)) ([]Timing, error) {
	timings := make([]Timing, len(samplers))
	for round, began := 0, time.Now(); s.needsRound(round, time.Since(began)); round++ {
		for i, next := range samplers {
			sample, err := next()
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			timings[i] = timings[i].with(sample)
		}
	}
	return timings, nil
}

// Timing holds a job's time in each round, shortest first.
type Timing []time.Duration

// Median is the figure to report.
func (t Timing) Median() time.Duration { return (t[(len(t)-1)/2] + t[len(t)/2]) / 2 }

// Spread is the range of the middle half of the samples, as a share of the median.
func (t Timing) Spread() float64 {
	quarter := len(t) / 4
	return float64(t[len(t)-1-quarter]-t[quarter]) / float64(max(t.Median(), 1))
}

func (t Timing) with(sample time.Duration) Timing {
	at, _ := slices.BinarySearch(t, sample)
	return slices.Insert(t, at, sample)
}
