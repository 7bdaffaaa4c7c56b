package course

import (
	"context"
	"path/filepath"
	"sync"
	"testing"

	"warpstep/kernels/builtin"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/run"
	"warpstep/kernels/target"
	"warpstep/lessons"
	"warpstep/lessons/progress"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/prediction"
	"warpstep/visual/internal/screentest"
	"warpstep/visual/internal/widget"
)

// simulator is shared, and remembers its answers, so that each test need not run every kernel again.
var simulator = sync.OnceValues(func() (*cachingMachine, error) {
	m, err := run.Open(launch.Sim, card.H100())
	return &cachingMachine{Machine: m}, err
})

type cachingMachine struct {
	*run.Machine
	counts, reports, accuracies sync.Map
}

type question struct {
	kernel string
	size   problem.Size
}

func cached[T any](answers *sync.Map, q question, ask func() (*T, error)) (*T, error) {
	if answer, known := answers.Load(q); known {
		return answer.(*T), nil
	}
	answer, err := ask()
	if err == nil {
		answers.Store(q, answer)
	}
	return answer, err
}

func (m *cachingMachine) Count(ctx context.Context, t *target.Target, size problem.Size) (*launch.Launch, error) {
	return cached(&m.counts, question{t.Name, size}, func() (*launch.Launch, error) { return m.Machine.Count(ctx, t, size) })
}

func (*cachingMachine) Predict(_ context.Context, t *target.Target, size problem.Size, detail prediction.Detail) (*launch.Forecast, error) {
	return screentest.Forecast(t, size, detail), nil
}

func (m *cachingMachine) Accuracy(ctx context.Context, t *target.Target, size problem.Size) (run.Accuracy, error) {
	accuracy, err := cached(&m.accuracies, question{t.Name, size}, func() (*run.Accuracy, error) {
		accuracy, err := m.Machine.Accuracy(ctx, t, size)
		return &accuracy, err
	})
	return *accuracy, err
}

func (m *cachingMachine) Run(ctx context.Context, t *target.Target, options run.Options) (*launch.Report, error) {
	options.Progress(launch.Progress{Stage: "simulating", Done: 1, Total: 4})
	return cached(&m.reports, question{t.Name, options.Size}, func() (*launch.Report, error) { return m.Machine.Run(ctx, t, options) })
}

// inventedSpeeds keep the tests apart from the real recording. Each kernel is faster than the last, but for dynamic-tile.
func inventedSpeeds(card string, size problem.Size) *run.Benchmark {
	b, tflops := &run.Benchmark{Device: card, Date: "2001-02-03"}, 1.0
	for _, name := range builtin.Names() {
		speed := launch.Speed{Kernel: name, Size: size, TFLOPS: tflops, CublasTFLOPS: 60, Verified: true}
		switch name {
		case "dynamic-tile":
			speed.TFLOPS = 2
		case "wmma":
			speed.TFLOPS, speed.CublasTFLOPS = 200, 400
		case "mma":
			speed.TFLOPS, speed.CublasTFLOPS = 300, 400
		case "wgmma":
			speed.TFLOPS, speed.CublasTFLOPS = 700, 400
		case "split-fp32":
			speed.TFLOPS = 111
		}
		b.Results, tflops = append(b.Results, run.Result{Speed: speed}), tflops*1.5
	}
	return b
}

// pretendGPU is the simulator under a card's name, with invented speeds.
type pretendGPU struct {
	lessons.Machine
	benchErr error
}

func (pretendGPU) Properties() device.Properties {
	p := card.H100().Properties
	p.Name = "NVIDIA Pretend"
	return p
}

func (g *pretendGPU) Bench(_ context.Context, targets []*target.Target, sizes []problem.Size, _ launch.Reporter) (*run.Benchmark, error) {
	speed, _ := inventedSpeeds("", sizes[0]).Find(targets[0].Name, sizes[0])
	if speed.CublasTFLOPS = 77; speed.Kernel == "pipelined" {
		speed.Variant, speed.Tuned = "1x2x3", true
	}
	return &run.Benchmark{Results: []run.Result{{Speed: speed}}}, g.benchErr
}

// Run makes every kernel equally fast.
func (g *pretendGPU) Run(ctx context.Context, t *target.Target, options run.Options) (*launch.Report, error) {
	simulated, err := g.Machine.Run(ctx, t, options)
	if err != nil {
		return nil, err
	}
	report := *simulated
	report.Device, report.Card, report.Speed = launch.GPU, g.Properties().Name, &launch.Speed{TFLOPS: 7, CublasTFLOPS: 77}
	return &report, nil
}

func options(tb testing.TB) Options {
	tb.Helper()
	content, err := lessons.Builtin()
	if err != nil {
		tb.Fatal(err)
	}
	return Options{
		Course: content, Open: func() (lessons.Machine, error) { return simulator() },
		Recorded: inventedSpeeds("NVIDIA Invented", widget.RecordedSize),
		RunStudy: inventedStudy, SimulatedCard: card.H100(),
		Store: progress.Store{Path: filepath.Join(tb.TempDir(), "progress.json")},
	}
}

func withGPU(tb testing.TB, o Options) (Options, *pretendGPU) {
	tb.Helper()
	m, err := simulator()
	if err != nil {
		tb.Fatal(err)
	}
	gpu := &pretendGPU{Machine: m}
	o.Open = func() (lessons.Machine, error) { return gpu, nil }
	return o, gpu
}

func start(tb testing.TB, o Options) (*screentest.Driver, *Screen) {
	tb.Helper()
	s := New(tb.Context(), o)
	return screentest.New(tb, s), s
}

// at opens the map with a lesson selected.
func at(tb testing.TB, o Options, name string) *Screen {
	tb.Helper()
	s := New(tb.Context(), o)
	for _, l := range o.Course.Lessons {
		if l.Name == name {
			s.selected = l
			return s
		}
	}
	tb.Fatalf("no lesson is named %s", name)
	return nil
}

func inLesson(tb testing.TB, o Options, name string) *screentest.Driver {
	tb.Helper()
	return screentest.New(tb, at(tb, o, name)).Press("enter")
}
