package course

import (
	"context"
	"errors"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/kernels/target"
	"warpstep/lessons"
	"warpstep/lessons/study"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/visual/internal/picture"
	"warpstep/visual/internal/widget"
	"warpstep/visual/shell"
)

// lab makes the runs that figures, pictures and speeds come from, and keeps their results.
type lab struct {
	Options
	sight sight
	queue shell.Queue[need]

	card  *device.Properties // nil until the machine is open
	noGPU error

	data        map[*lessons.Lesson]*picture.Data
	intensities map[*lessons.Kernel]float64
	accuracies  map[*lessons.Kernel]run.Accuracy
	measured    run.Benchmark
	size        gemm.Size // at which this GPU's speeds are measured
}

// sight is what the screen shows, and so needs.
type sight struct {
	data             need              // a lesson's runs; the zero need is the machine
	kernels          []*lessons.Lesson // whose kernels' speeds are listed
	speeds, roofline bool
	precisions       bool
}

type need struct {
	kind   needKind
	lesson *lessons.Lesson
	kernel *lessons.Kernel
}

type needKind uint8

const (
	needMachine needKind = iota
	needData
	needMPI // a cluster's data again, from real ranks
	// The rest compare the course's kernels.
	needSize
	needIntensity
	needSpeed
	needAccuracy
)

func newLab(options Options) *lab {
	l := &lab{
		Options: options,
		data:    map[*lessons.Lesson]*picture.Data{}, intensities: map[*lessons.Kernel]float64{},
		accuracies: map[*lessons.Kernel]run.Accuracy{},
	}
	l.queue.Wanted, l.queue.Task = l.needs, l.task
	return l
}

func (l *lab) hasGPU() bool { return l.card != nil && !l.card.Simulated }

// measuring reports whether figures that compare the course's kernels are on their way.
func (l *lab) measuring() bool {
	n, running := l.queue.Running()
	return running && n.kind >= needSize
}

// needs lists the runs behind what is visible, the most urgent first.
func (l *lab) needs() []need {
	needs := []need{{kind: needMachine}, l.sight.data}
	timed := l.hasGPU() && (l.sight.speeds || l.sight.roofline || l.sight.precisions)
	if timed {
		needs = append(needs, need{kind: needSize})
	}
	for _, kernel := range l.Course.Kernels() {
		if l.sight.roofline && onRoofline(kernel) {
			needs = append(needs, need{kind: needIntensity, kernel: kernel})
		}
	}
	if l.sight.precisions {
		for _, kernel := range l.rivals() {
			needs = append(needs, need{kind: needAccuracy, kernel: kernel})
		}
	}
	for _, kernel := range l.quickestFirst(l.speedsInSight()) {
		if timed && l.size != (gemm.Size{}) && kernel.RunsOn(*l.card) {
			needs = append(needs, need{kind: needSpeed, kernel: kernel})
		}
	}
	return needs
}

func (l *lab) speedsInSight() []*lessons.Kernel {
	switch {
	case l.sight.roofline:
		return l.Course.Kernels()
	case l.sight.speeds:
		return (&lessons.Course{Lessons: l.sight.kernels}).Kernels()
	}
	return l.rivals()
}

func (l *lab) task(n need) shell.Task {
	size := l.speedSize()
	return func(ctx context.Context, report shell.Report) (func(), error) {
		m, err := l.Open()
		if err != nil {
			return nil, err
		}
		if n.lesson != nil && n.lesson.Study != "" {
			return l.conduct(ctx, m, n, report)
		}
		return l.work(ctx, m, n, size)
	}
}

func (l *lab) work(ctx context.Context, m lessons.Machine, n need, size gemm.Size) (commit func(), err error) {
	switch n.kind {
	case needMachine:
		return func() { l.card, l.noGPU = new(m.Properties()), m.NoGPU() }, nil
	case needData:
		data, err := l.record(ctx, m, n.lesson)
		return func() { l.data[n.lesson] = data }, err
	case needSize:
		// One that would run in the simulator must not shrink the size for the rest.
		timed := slices.DeleteFunc(l.Course.Kernels(), func(k *lessons.Kernel) bool { return !k.RunsOn(m.Properties()) })
		size, err := lessons.CommonSize(ctx, m, timed...)
		return func() { l.size = size }, err
	case needAccuracy:
		accuracy, err := n.kernel.Accuracy(ctx, m)
		return func() { l.accuracies[n.kernel] = accuracy }, err
	case needSpeed:
		speed, err := n.kernel.Time(ctx, m, size)
		return func() { l.measured.Results = append(l.measured.Results, speed) }, err
	default:
		t, err := n.kernel.Target(ctx, m.Properties())
		if err != nil {
			return nil, err
		}
		// Each tile of C is like the first, so a few will do, unless the size chooses the tile.
		if t.HasEvents() || t.Variants == nil {
			size.M, size.N = min(size.M, 256), min(size.N, 256)
		}
		counts, err := m.Count(ctx, t, size)
		return func() { l.intensities[n.kernel] = lessons.Intensity(size, counts) }, err
	}
}

// record counts a lesson's kernels, and traces a block of each for its pictures.
func (l *lab) record(ctx context.Context, m lessons.Machine, lesson *lessons.Lesson) (*picture.Data, error) {
	facts, err := lesson.Count(ctx, m)
	if err != nil {
		return nil, err
	}
	traces := make([]picture.Traces, len(facts.Each()))
	for i, e := range facts.Each() {
		if traces[i], err = traceFirstBlock(ctx, m, e.Target, facts.Size); err != nil {
			return nil, fmt.Errorf("%s: %w", e.Target.Name, err)
		}
	}
	profile := card.For(facts.Card)
	if facts.Card.Simulated { // it has its own name, and less memory than the card that it stands for
		profile = l.SimulatedCard
	}
	return picture.NewData(facts, profile, traces), nil
}

func traceFirstBlock(ctx context.Context, m lessons.Machine, t *target.Target, size gemm.Size) (traces picture.Traces, err error) {
	const steps, events, pastTheEnd = 384, 1 << 12, 1 << 30
	start, err := m.Trace(ctx, t, size, device.Window{Steps: steps})
	if err != nil {
		return traces, err
	}
	// A window past the end records nothing, but tells where the end is.
	end, err := m.Trace(ctx, t, size, device.Window{Skip: pastTheEnd, Steps: 1})
	if err != nil {
		return traces, err
	}
	end, err = m.Trace(ctx, t, size, device.Window{Skip: max(end.Warps[0].Ran-steps, 0), Steps: steps})
	if err != nil {
		return traces, err
	}
	traces = picture.Traces{Start: start.Trace, End: end.Trace, Kernel: start.Launch.Kernel, Grid: start.Launch.Grid, Card: start.Origin.Card}
	if t.HasEvents() {
		async, err := m.Trace(ctx, t, size, device.Window{Steps: 1, Events: events})
		if err != nil {
			return traces, err
		}
		traces.Events = async.Trace
	}
	return traces, nil
}

var errStopped = errors.New("stopped")

// stop gives up all that is wanted now, until the queue is retried.
func (l *lab) stop() tea.Cmd {
	l.queue.Cancel()
	for _, n := range l.needs() {
		if !l.queue.Finished(n) {
			l.queue.Finish(n, errStopped)
		}
	}
	return nil
}

// facts are nil until the lesson's runs are done.
func (l *lab) facts(lesson *lessons.Lesson) *lessons.Facts {
	if data := l.data[lesson]; data != nil {
		return data.Facts
	}
	return nil
}

// origin says where a lesson's counts came from.
func (l *lab) origin(lesson *lessons.Lesson) widget.Origin {
	if facts := l.facts(lesson); facts != nil && facts.Study != nil {
		return picture.StudyOrigin(facts.Study)
	} else if facts != nil {
		return widget.OriginOf(facts.Now.Counts.Origin.Card)
	}
	return widget.Origin{}
}

// StudyOrigin says briefly what a study's figures are of, as the title bar does.
func StudyOrigin(r *study.Result) string { return picture.StudyOrigin(r).Label }
