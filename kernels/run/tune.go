package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/run/tuning"
	"warpstep/kernels/target"
)

const (
	// finalists are timed again, in alternation, so that a drifting clock favours none.
	finalists = 3
	// minSpeedup is what a variant must gain on the default, or it is only noise.
	minSpeedup = 1.005
)

// Search is the course of one search.
type Search struct {
	Kernel string       `json:"kernel"`
	Size   problem.Size `json:"size"`
	// Trials are brief, and listed as the candidates were.
	Trials []launch.Speed `json:"trials"`
	// Final has the first right candidate and the fastest ones, beside cuBLAS.
	Final []launch.Speed `json:"final"`
	// Winner is nil when no candidate was right.
	Winner *launch.Speed `json:"winner"`
	Notes  []string      `json:"notes,omitempty"`
}

// Tune verifies and times a kernel's candidates, of which the first is the
// default. It tells of each trial as it ends.
func (m *Machine) Tune(ctx context.Context, candidates []tuning.Candidate, size problem.Size, tried func(launch.Speed)) (*Search, error) {
	if err := m.Lock(ctx); err != nil {
		return nil, err
	}
	defer m.Unlock()
	e, err := m.GPU(ctx, true)
	if err != nil {
		return nil, err
	}
	a, err := newSharedInputs(ctx, e, size, candidates[0].Target)
	if err != nil {
		return nil, err
	}
	defer a.release()

	search := &Search{Kernel: candidates[0].Name, Size: size}
	jobs := map[string]job{}
	for i, c := range candidates {
		if jobs[c.Variant], err = m.newJob(c.Target, size, e.Properties()); err != nil {
			return nil, err
		}
		trial, err := a.try(ctx, jobs[c.Variant])
		if i > 0 && errors.Is(err, gpu.ErrOldDriver) { // only compiled tiles can be newer than the first
			search.Notes = append(search.Notes, fmt.Sprintf("The compiled tiles were left out: %v.", err))
			break
		} else if err != nil {
			return nil, err
		}
		search.Trials = append(search.Trials, trial)
		tried(trial)
	}
	var last []job
	for _, trial := range shortlist(search.Trials) {
		last = append(last, jobs[trial.Variant])
	}
	search.Final, err = a.final(ctx, last)
	search.Winner = winnerOf(search.Final)
	return search, err
}

func faster(a, b launch.Speed) int { return cmp.Compare(b.TFLOPS, a.TFLOPS) }

func verifiedSpeeds(speeds []launch.Speed) []launch.Speed {
	return slices.DeleteFunc(slices.Clone(speeds), func(s launch.Speed) bool { return !s.Verified })
}

func shortlist(trials []launch.Speed) []launch.Speed {
	right := verifiedSpeeds(trials)
	slices.SortStableFunc(right[min(1, len(right)):], faster)
	return right[:min(len(right), 1+finalists)]
}

func winnerOf(final []launch.Speed) *launch.Speed {
	right := verifiedSpeeds(final)
	if len(right) == 0 {
		return nil
	}
	if best := slices.MinFunc(right, faster); best.TFLOPS >= minSpeedup*right[0].TFLOPS {
		return &best
	}
	return &right[0]
}

// sharedInputs holds a problem's inputs, exact and random, for one job after another.
type sharedInputs struct {
	*launch.Engine
	exact, random *problem.Operands
}

func newSharedInputs(ctx context.Context, e *launch.Engine, size problem.Size, t *target.Target) (*sharedInputs, error) {
	exact, err := t.Problem.Instance(size, t.Signature, problem.Exact, 1).Place(e.Device)
	if err != nil {
		return nil, err
	}
	random, err := t.Problem.Instance(size, t.Signature, problem.Random, 1).Place(e.Device)
	if err != nil {
		return nil, errors.Join(err, exact.Free())
	}
	a := &sharedInputs{e, exact, random}
	if err := cmp.Or(exact.Upload(ctx), random.Upload(ctx)); err != nil {
		a.release()
		return nil, err
	}
	return a, nil
}

func (a *sharedInputs) release() { _, _ = a.exact.Free(), a.random.Free() }

// enter stages a job on inputs that are already there, and verifies it. The
// caller frees the stage's scratch.
func (a *sharedInputs) enter(ctx context.Context, j job, inputs *problem.Operands) (*stage, launch.Speed, error) {
	if err := inputs.Reset(ctx); err != nil {
		return nil, launch.Speed{}, err
	}
	s, err := j.stageOn(a.Engine, inputs)
	if err != nil {
		return nil, launch.Speed{}, err
	}
	speed, err := j.untimed(s.launchAndVerify(ctx))
	if err != nil {
		return nil, speed, errors.Join(err, s.bound.Free())
	}
	return s, speed, nil
}

func (a *sharedInputs) try(ctx context.Context, j job) (launch.Speed, error) {
	s, speed, err := a.enter(ctx, j, a.exact)
	if err != nil {
		return speed, err
	}
	if err := s.bound.Free(); err != nil || !speed.Verified {
		return speed, err
	}
	if s, err = j.stageOn(a.Engine, a.random); err != nil {
		return speed, err
	}
	defer s.bound.Free() //nolint:errcheck // as in stage.release
	err = timeAll(ctx, []*stage{s}, []*launch.Speed{&speed}, false, gpu.Schedule{Rounds: 5, Budget: 50 * time.Millisecond})
	return speed, err
}

func (a *sharedInputs) final(ctx context.Context, jobs []job) ([]launch.Speed, error) {
	if err := a.Unload(); err != nil { // so that there is room for all their modules at once
		return nil, err
	}
	speeds := make([]launch.Speed, len(jobs))
	var stages []*stage
	var timed []*launch.Speed
	for i, j := range jobs {
		s, speed, err := a.enter(ctx, j, a.random)
		if err != nil {
			return nil, err
		}
		defer s.bound.Free() //nolint:errcheck // as in stage.release
		if speeds[i] = speed; speed.Verified {
			stages, timed = append(stages, s), append(timed, &speeds[i])
		}
	}
	if len(stages) == 0 {
		return speeds, nil
	}
	return speeds, timeAll(ctx, stages, timed, true, gpu.Schedule{})
}
