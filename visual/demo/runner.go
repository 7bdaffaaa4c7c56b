package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"warpstep/kernels/builtin"
	"warpstep/kernels/gpu/pattern"
	"warpstep/kernels/hetero"
	"warpstep/kernels/hetero/opencl"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/kernels/target"
	"warpstep/sim/device"
	"warpstep/visual/internal/canvas"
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

// kernelPair are two built-in kernels, the earlier generation first.
type kernelPair [2]string

func timePair(ctx context.Context, m Machine, names kernelPair) (*run.Benchmark, error) {
	size, err := m.DefaultSize(ctx, lookUp(names[0]))
	if err != nil {
		return nil, err
	}
	return bench(ctx, m, gemm.SizeOf(size), lookUp(names[0]), lookUp(names[1]))
}

// bench gives a speed for each target, or an error.
func bench(ctx context.Context, m Machine, size gemm.Size, targets ...*target.Target) (*run.Benchmark, error) {
	b, err := m.Bench(ctx, targets, []problem.Size{size.Generic()}, nil)
	if err != nil {
		return nil, err
	}
	if len(b.Results) < len(targets) {
		return nil, errors.New("this card cannot run the kernel")
	}
	for _, speed := range b.Results {
		if !speed.Verified {
			return nil, fmt.Errorf("%s gave a wrong result: %s", speed.Kernel, speed.Mistake)
		}
	}
	return b, nil
}

// speeds sets two kernels' speeds beside each other.
type speeds struct {
	results []run.Result
	origin  widget.Origin
	whyNone canvas.Line // for having no results
}

const speedRows = 3

func (l *runner) speeds(names kernelPair) speeds {
	switch timed := l.pairSpeeds.timed(names); {
	case timed.ready:
		return speeds{results: timed.value.Results, origin: widget.Origin{Label: "measured on this " + l.card(), Measured: true}}
	case timed.err != nil:
		return speeds{whyNone: failure("Timing", timed.err)}
	case l.card() != "":
		return speeds{whyNone: canvas.Line{canvas.Muted.Textf("Verifying and timing %s and %s…", names[0], names[1])}}
	}
	if s, found := l.openCLSpeeds(names); found {
		return s
	}
	s := speeds{origin: widget.Origin{Label: "recorded on " + widget.ShortCard(l.recorded.Device) + ", " + l.recorded.Date}}
	for _, name := range names {
		speed, found := l.recorded.Find(name, widget.RecordedSize)
		if !found {
			return speeds{whyNone: canvas.Line{canvas.Muted.Text("Timing needs a GPU.")}}
		}
		s.results = append(s.results, run.Result{Speed: speed})
	}
	return s
}

func (s speeds) draw(c canvas.Canvas) {
	if s.results == nil {
		body := widget.Section(c, "Speed")
		widget.Lines(body, canvas.Wrap(body.W, s.whyNone...))
		return
	}
	const nameWidth, speedWidth = 11, 22
	body := widget.Section(c, "Speed at "+widget.Size(s.results[0].Size), s.origin.Span())
	fastest := max(s.results[0].TFLOPS, s.results[1].TFLOPS)
	scale, unit := 1.0, " TFLOP/s"
	if fastest < 1 {
		scale, unit = 1e3, " GFLOP/s"
	}
	for y, speed := range s.results {
		row, style := body.Row(y), canvas.Bad
		if speed.TFLOPS == fastest {
			style = canvas.Good
		}
		row.Fit(0, 0, canvas.Bold.Text(speed.Kernel))
		x := nameWidth + widget.Bar(row.Sub(nameWidth, 0, row.W-nameWidth-speedWidth, 1), style, speed.TFLOPS/fastest)
		x = row.Fit(x+1, 0, canvas.Bold.Text(brief(scale*speed.TFLOPS)), canvas.Muted.Text(unit))
		if y > 0 {
			row.Fit(x+1, 0, (style|canvas.Bold).Textf("%.1f×", speed.TFLOPS/s.results[0].TFLOPS))
		}
	}
}

// OpenCL times the first kernels where there is no CUDA, as hetero.OpenCLOnGPU does.
// A CPU will not do: coalescing gains nothing there, which would undercut the lecture.
type OpenCL func(context.Context, hetero.Options) (*hetero.Chart, error)

// openCLSpeeds finds none while they are being timed, so that the recorded ones show meanwhile.
func (l *runner) openCLSpeeds(names kernelPair) (s speeds, found bool) {
	if l.openCL == nil || names != lockstepKernels {
		return s, false
	}
	timed := l.inOpenCL.get(names)
	if timed.err != nil && !errors.Is(timed.err, opencl.ErrNoOpenCL) {
		return speeds{whyNone: failure("Timing in OpenCL", timed.err)}, true
	}
	return timed.value, timed.ready
}

func (l *runner) timeInOpenCL(ctx context.Context, _ Machine, names kernelPair) (s speeds, err error) {
	chart, err := l.openCL(ctx, hetero.Options{})
	if err != nil {
		return s, err
	}
	if chart.Wrong() {
		return s, errors.New(chart.Mistake)
	}
	s.origin = widget.Origin{Label: "measured in OpenCL, on this GPU", Measured: true}
	for _, p := range chart.Results {
		if slices.Contains(names[:], p.Kernel) {
			s.results = append(s.results, run.Result{Speed: launch.Speed{Kernel: p.Kernel, Size: p.Size.Generic(), TFLOPS: p.GFLOPS / 1e3}})
		}
	}
	return s, nil
}
