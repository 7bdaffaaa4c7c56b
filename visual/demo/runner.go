package demo

import (
	"context"
	"errors"

	"warpstep/kernels/builtin"
	"warpstep/kernels/gpu/pattern"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/run"
	"warpstep/kernels/target"
	"warpstep/sim/device"
	"warpstep/visual/internal/widget"
	"warpstep/visual/shell"
)

// Machine runs the demo's kernels. Only a GPU is asked for a time.
type Machine interface {
	Properties() device.Properties
	NoGPU() error
	Trace(context.Context, *target.Target, problem.Size, device.Window) (*launch.Trace, error)
	Count(context.Context, *target.Target, problem.Size) (*launch.Launch, error)
	DefaultSize(context.Context, *target.Target) (problem.Size, error)
	Bench(context.Context, []*target.Target, []problem.Size, launch.Reporter) (*run.Benchmark, error)
	Bandwidth(context.Context, pattern.Pattern) (float64, error)
}

// Real makes a Machine of a run.Machine.
type Real struct{ *run.Machine }

// Bandwidth times a pattern, in GB/s. The meter is not kept, since the probe
// would copy its large buffer for every count.
func (r Real) Bandwidth(ctx context.Context, p pattern.Pattern) (bandwidth float64, err error) {
	if err := r.Lock(ctx); err != nil {
		return 0, err
	}
	defer r.Unlock()
	e, err := r.GPU(ctx, true)
	if err != nil {
		return 0, err
	}
	meter, err := pattern.NewMeter(e.GPU)
	if err != nil {
		return 0, err
	}
	bandwidth, err = meter.Bandwidth(ctx, p)
	return bandwidth, errors.Join(err, meter.Close())
}

// runner caches the results of runs. A cache miss never waits: it queues the run, so a
// scene asks for what matters most first.
type runner struct {
	machine  Machine
	recorded *run.Benchmark
	openCL   OpenCL
	queue    shell.Queue[*shell.Task]
	missed   []*shell.Task // by the scene that was composed last

	traces     cache[string, *warpTrace]
	pairSpeeds cache[kernelPair, *run.Benchmark]
	bandwidths cache[pattern.Pattern, float64]
	tileCounts cache[int, *launch.Launch]
	tileSpeeds cache[int, float64]
	inOpenCL   cache[kernelPair, speeds]
}

func newRunner(options Options, compose func()) *runner {
	l := &runner{recorded: options.Recorded, openCL: options.OpenCL}
	l.queue.Task = func(task *shell.Task) shell.Task { return *task }
	l.queue.Wanted = func() []*shell.Task {
		l.missed = nil
		compose()
		return l.missed
	}
	l.traces = newCache(l, traceFirstWarp)
	l.pairSpeeds = newCache(l, timePair)
	l.bandwidths = newCache(l, func(ctx context.Context, m Machine, p pattern.Pattern) (float64, error) { return m.Bandwidth(ctx, p) })
	l.tileCounts = newCache(l, countTile)
	l.tileSpeeds = newCache(l, timeTile)
	l.inOpenCL = newCache(l, l.timeInOpenCL)
	return l
}

// card is the GPU's short name, or "" without one.
func (l *runner) card() string {
	if p := l.machine.Properties(); !p.Simulated {
		return widget.ShortCard(p.Name)
	}
	return ""
}

// originWord says where counts came from, briefly enough for a caption.
func originWord(o launch.Origin) string {
	switch {
	case o.Estimated():
		return "estimated"
	case o.Card != "":
		return "measured"
	}
	return "simulated"
}

// result is a run's value once it is ready, or why there will be none.
type result[Value any] struct {
	value Value
	ready bool
	err   error
}

// cache keeps the results of one kind of run.
type cache[Key comparable, Value any] struct {
	runner  *runner
	compute func(context.Context, Machine, Key) (Value, error)
	values  map[Key]Value
	tasks   map[Key]*shell.Task // the address is the run's key in the queue
}

func newCache[Key comparable, Value any](l *runner, compute func(context.Context, Machine, Key) (Value, error)) cache[Key, Value] {
	return cache[Key, Value]{l, compute, map[Key]Value{}, map[Key]*shell.Task{}}
}

func (c *cache[Key, Value]) get(key Key) result[Value] {
	if value, ready := c.values[key]; ready {
		return result[Value]{value: value, ready: true}
	}
	if c.tasks[key] == nil {
		c.tasks[key] = new(shell.Task(func(ctx context.Context, _ shell.Report) (func(), error) {
			value, err := c.compute(ctx, c.runner.machine, key)
			return func() { c.values[key] = value }, err
		}))
	}
	c.runner.missed = append(c.runner.missed, c.tasks[key])
	return result[Value]{err: c.runner.queue.Err(c.tasks[key])}
}

// timed is get for a run that needs a GPU.
func (c *cache[Key, Value]) timed(key Key) result[Value] {
	if c.runner.card() == "" {
		return result[Value]{}
	}
	return c.get(key)
}

func lookUp(name string) *target.Target {
	t, found := builtin.Lookup(name)
	if !found {
		panic("the demo's kernel " + name + " is not built in")
	}
	return t
}
