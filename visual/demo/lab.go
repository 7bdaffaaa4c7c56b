package demo

import (
	"context"
	"errors"
	"maps"

	"warpstep/kernels/builtin"
	"warpstep/kernels/gpu"
	"warpstep/kernels/gpu/pattern"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/kernels/target"
	"warpstep/sim/device"
	"warpstep/visual/internal/widget"
)

// Machine runs the demo's kernels. Only a GPU is asked for a time.
type Machine interface {
	Properties() device.Properties
	NoGPU() error
	Trace(context.Context, *target.Target, gemm.Size, device.Window) (*run.Trace, error)
	Count(context.Context, *target.Target, gemm.Size) (*run.Launch, error)
	DefaultSize(context.Context, *target.Target) (gemm.Size, error)
	Bench(context.Context, []*target.Target, []gemm.Size, func(run.Progress)) (*run.Benchmark, error)
	Bandwidth(context.Context, pattern.Pattern) (float64, error)
}

// Real makes a Machine of a run.Machine.
type Real struct{ *run.Machine }

// Bandwidth times a pattern, in GB/s. The meter is not kept, since the probe
// would copy its large buffer for every count.
func (r Real) Bandwidth(ctx context.Context, p pattern.Pattern) (bandwidth float64, err error) {
	err = r.Use(func(d device.Device) error {
		card, isGPU := d.(gpu.Device)
		if !isGPU {
			return run.ErrNoGPU
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		meter, err := pattern.NewMeter(card)
		if err != nil {
			return err
		}
		bandwidth, err = meter.Bandwidth(ctx, p)
		return errors.Join(err, meter.Close())
	})
	return bandwidth, err
}

// lab holds the results of runs. Asking for one that it lacks never waits: the
// first such request of a scene becomes the next chore, so a scene asks for what
// matters most first.
type lab struct {
	machine  Machine
	recorded *run.Benchmark
	openCL   OpenCL
	wanted   *chore

	walks      shelf[string, *walk]
	rivalries  shelf[rivals, *run.Benchmark]
	bandwidths shelf[pattern.Pattern, float64]
	tileCounts shelf[int, *run.Launch]
	tileSpeeds shelf[int, float64]
	inOpenCL   shelf[rivals, speeds]
}

func newLab(options Options) *lab {
	l := &lab{recorded: options.Recorded, openCL: options.OpenCL}
	l.walks = newShelf(l, recordWalk)
	l.rivalries = newShelf(l, timeRivals)
	l.bandwidths = newShelf(l, func(ctx context.Context, m Machine, p pattern.Pattern) (float64, error) { return m.Bandwidth(ctx, p) })
	l.tileCounts = newShelf(l, countTile)
	l.tileSpeeds = newShelf(l, timeTile)
	l.inOpenCL = newShelf(l, l.timeInOpenCL)
	return l
}

// card is the GPU's short name, or "" without one.
func (l *lab) card() string {
	if p := l.machine.Properties(); !p.Simulated {
		return widget.ShortCard(p.Name)
	}
	return ""
}

// originWord says where counts came from, briefly enough for a caption.
func originWord(o run.Origin) string {
	switch {
	case o.Estimated():
		return "estimated"
	case o.Card != "":
		return "measured"
	}
	return "simulated"
}

// forgetFailures lets the runs that failed be tried again.
func (l *lab) forgetFailures() {
	l.walks.forgetFailures()
	l.rivalries.forgetFailures()
	l.bandwidths.forgetFailures()
	l.tileCounts.forgetFailures()
	l.tileSpeeds.forgetFailures()
	l.inOpenCL.forgetFailures()
}

// chore is a run to be made. do works away from the interface, and what it
// returns is called there to keep the result.
type chore struct {
	do func(context.Context) (keep func())
}

// result is a run's value once it is ready, or why there will be none.
type result[Value any] struct {
	value Value
	ready bool
	err   error
}

// shelf keeps the results of one kind of run.
type shelf[Key comparable, Value any] struct {
	lab     *lab
	find    func(context.Context, Machine, Key) (Value, error)
	results map[Key]result[Value]
	chores  map[Key]*chore // one for each run, so that a run under way is known again
}

func newShelf[Key comparable, Value any](l *lab, find func(context.Context, Machine, Key) (Value, error)) shelf[Key, Value] {
	return shelf[Key, Value]{l, find, map[Key]result[Value]{}, map[Key]*chore{}}
}

func (s *shelf[Key, Value]) get(key Key) result[Value] {
	found, known := s.results[key]
	if known || s.lab.wanted != nil {
		return found
	}
	if s.chores[key] == nil {
		s.chores[key] = &chore{func(ctx context.Context) func() {
			value, err := s.find(ctx, s.lab.machine, key)
			return func() { s.results[key] = result[Value]{value, err == nil, err} }
		}}
	}
	s.lab.wanted = s.chores[key]
	return found
}

// timed is get for a run that needs a GPU.
func (s *shelf[Key, Value]) timed(key Key) result[Value] {
	if s.lab.card() == "" {
		return result[Value]{}
	}
	return s.get(key)
}

func (s *shelf[Key, Value]) forgetFailures() {
	maps.DeleteFunc(s.results, func(_ Key, r result[Value]) bool { return r.err != nil })
}

func lookUp(name string) *target.Target {
	t, found := builtin.Lookup(name)
	if !found {
		panic("the demo's kernel " + name + " is not built in")
	}
	return t
}
