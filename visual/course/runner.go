package course

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/run"
	"warpstep/kernels/run/report"
	"warpstep/kernels/target"
	"warpstep/lessons"
	"warpstep/lessons/study"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/prediction"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/picture"
	"warpstep/visual/internal/widget"
	"warpstep/visual/shell"
)

// runner makes the runs that figures, pictures and speeds come from, and keeps their results.
type runner struct {
	Options
	visible visible
	queue   shell.Queue[taskKey]

	card  *device.Properties // nil until the machine is open
	noGPU error

	data        map[*lessons.Lesson]*picture.Data
	intensities map[*lessons.Kernel]float64
	forecasts   map[*lessons.Kernel]*launch.Forecast // of those on the roofline that have no recorded speed
	accuracies  map[*lessons.Kernel]run.Accuracy
	measured    run.Benchmark
	size        problem.Size // at which this GPU's speeds are measured
}

// visible is what the screen shows, and so wants run.
type visible struct {
	data             taskKey           // a lesson's runs; the zero key only opens the machine
	kernels          []*lessons.Lesson // whose kernels' speeds are listed
	speeds, roofline bool
	precisions       bool
}

// taskKey identifies a background task.
type taskKey struct {
	kind   taskKind
	lesson *lessons.Lesson
	kernel *lessons.Kernel
}

type taskKind uint8

const (
	taskOpen taskKind = iota
	taskData
	taskMPI // a cluster's data again, from real ranks
	// The rest compare the course's kernels.
	taskSize
	taskIntensity
	taskForecast
	taskSpeed
	taskAccuracy
)

func newRunner(options Options) *runner {
	l := &runner{
		Options: options,
		data:    map[*lessons.Lesson]*picture.Data{}, intensities: map[*lessons.Kernel]float64{},
		accuracies: map[*lessons.Kernel]run.Accuracy{}, forecasts: map[*lessons.Kernel]*launch.Forecast{},
	}
	l.queue.Wanted, l.queue.Task = l.wanted, l.task
	return l
}

func (l *runner) hasGPU() bool { return l.card != nil && !l.card.Simulated }

// measuring reports whether figures that compare the course's kernels are on their way.
func (l *runner) measuring() bool {
	n, running := l.queue.Running()
	return running && n.kind >= taskSize
}

// wanted lists the runs behind what is visible, the most urgent first.
func (l *runner) wanted() []taskKey {
	wanted := []taskKey{{kind: taskOpen}, l.visible.data}
	timed := l.hasGPU() && (l.visible.speeds || l.visible.roofline || l.visible.precisions)
	if timed {
		wanted = append(wanted, taskKey{kind: taskSize})
	}
	for _, kernel := range l.Course.Kernels() {
		if l.visible.roofline && onRoofline(kernel) {
			wanted = append(wanted, taskKey{kind: taskIntensity, kernel: kernel})
			if !l.hasGPU() && l.speed(kernel).TFLOPS == 0 {
				wanted = append(wanted, taskKey{kind: taskForecast, kernel: kernel})
			}
		}
	}
	if l.visible.precisions {
		for _, kernel := range l.precisionKernels() {
			wanted = append(wanted, taskKey{kind: taskAccuracy, kernel: kernel})
		}
	}
	for _, kernel := range l.fastestFirst(l.visibleSpeeds()) {
		if timed && !l.size.IsZero() && kernel.RunsOn(*l.card) {
			wanted = append(wanted, taskKey{kind: taskSpeed, kernel: kernel})
		}
	}
	return wanted
}

func (l *runner) visibleSpeeds() []*lessons.Kernel {
	switch {
	case l.visible.roofline:
		return l.Course.Kernels()
	case l.visible.speeds:
		return (&lessons.Course{Lessons: l.visible.kernels}).Kernels()
	}
	return l.precisionKernels()
}

func (l *runner) task(n taskKey) shell.Task {
	size := l.speedSize()
	return func(ctx context.Context, report shell.Report) (func(), error) {
		m, err := l.Open()
		if err != nil {
			return nil, err
		}
		if n.lesson != nil && n.lesson.Study != "" {
			return l.runStudy(ctx, m, n, report)
		}
		return l.work(ctx, m, n, size)
	}
}

func (l *runner) work(ctx context.Context, m lessons.Machine, n taskKey, size problem.Size) (commit func(), err error) {
	switch n.kind {
	case taskOpen:
		return func() { l.card, l.noGPU = new(m.Properties()), m.NoGPU() }, nil
	case taskData:
		data, err := l.record(ctx, m, n.lesson)
		return func() { l.data[n.lesson] = data }, err
	case taskSize:
		// One that would run in the simulator must not shrink the size for the rest.
		timed := slices.DeleteFunc(l.Course.Kernels(), func(k *lessons.Kernel) bool { return !k.RunsOn(m.Properties()) })
		size, err := lessons.CommonSize(ctx, m, timed...)
		return func() { l.size = size }, err
	case taskAccuracy:
		accuracy, err := n.kernel.Accuracy(ctx, m)
		return func() { l.accuracies[n.kernel] = accuracy }, err
	case taskSpeed:
		speed, err := n.kernel.Time(ctx, m, size)
		return func() { l.measured.Results = append(l.measured.Results, run.Result{Speed: speed}) }, err
	default:
		t, err := n.kernel.Target(ctx, m.Properties())
		if err != nil {
			return nil, err
		}
		if n.kind == taskForecast {
			forecast, err := m.Predict(ctx, t, size, prediction.Time)
			return func() { l.forecasts[n.kernel] = forecast }, err
		}
		// Each tile of C is like the first, so a few will do, unless the size chooses the tile.
		if t.HasEvents() || t.Variants == nil {
			size = problem.SizeOf(min(size.At(0), 256), min(size.At(1), 256), size.At(2))
		}
		counts, err := m.Count(ctx, t, size)
		return func() { l.intensities[n.kernel] = lessons.Intensity(size, counts) }, err
	}
}

// record counts a lesson's kernels, and traces a block of each for its pictures.
func (l *runner) record(ctx context.Context, m lessons.Machine, lesson *lessons.Lesson) (*picture.Data, error) {
	facts, err := lesson.Count(ctx, m)
	if err != nil {
		return nil, err
	}
	traces := make([]picture.Traces, len(facts.Each()))
	for i, e := range facts.Each() {
		if traces[i], err = traceFirstBlock(ctx, m, e.Target, facts.Size.Generic()); err != nil {
			return nil, fmt.Errorf("%s: %w", e.Target.Name, err)
		}
	}
	profile := card.For(facts.Card)
	if facts.Card.Simulated { // it has its own name, and less memory than the card that it stands for
		profile = l.SimulatedCard
	}
	return picture.NewData(facts, profile, traces), nil
}

func traceFirstBlock(ctx context.Context, m lessons.Machine, t *target.Target, size problem.Size) (traces picture.Traces, err error) {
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
func (l *runner) stop() tea.Cmd {
	l.queue.Cancel()
	for _, n := range l.wanted() {
		if !l.queue.Finished(n) {
			l.queue.Finish(n, errStopped)
		}
	}
	return nil
}

// facts are nil until the lesson's runs are done.
func (l *runner) facts(lesson *lessons.Lesson) *lessons.Facts {
	if data := l.data[lesson]; data != nil {
		return data.Facts
	}
	return nil
}

// origin says where a lesson's counts came from.
func (l *runner) origin(lesson *lessons.Lesson) widget.Origin {
	if facts := l.facts(lesson); facts != nil && facts.Study != nil {
		return picture.StudyOrigin(facts.Study)
	} else if facts != nil {
		return widget.OriginOf(facts.Now.Counts.Origin.Card)
	}
	return widget.Origin{}
}

// StudyOrigin says briefly what a study's figures are of, as the title bar does.
func StudyOrigin(r *study.Result) string { return picture.StudyOrigin(r).Label }

// tflops spells a speed, so that a column of them lines up.
func tflops(speed float64) string { return fmt.Sprintf("%.1f", speed) }

func (l *runner) speedSize() problem.Size { return cmp.Or(l.size, widget.RecordedSize) }

// speed is this GPU's if there is one, and otherwise the recorded one. The two are never mixed.
func (l *runner) speed(kernel *lessons.Kernel) launch.Speed {
	source := l.Recorded
	if l.hasGPU() {
		source = &l.measured
	}
	speed, _ := source.Find(kernel.Name, l.speedSize())
	return speed
}

// listed is the speed that the map shows, where a recorded one stands in until this GPU has measured its own.
func (l *runner) listed(kernel *lessons.Kernel) (speed launch.Speed, isRecorded bool) {
	timed := taskKey{kind: taskSpeed, kernel: kernel}
	if l.hasGPU() && kernel.RunsOn(*l.card) && (!l.queue.Finished(timed) || errors.Is(l.queue.Err(timed), errStopped)) {
		return l.Recorded.Find(kernel.Name, widget.RecordedSize)
	}
	return l.speed(kernel), false
}

// listedTiming says where the listed speeds come from, in at most so many columns if it can.
func (l *runner) listedTiming(path []*lessons.Lesson, width int) canvas.Line {
	own, recorded := l.timing().Span(), l.recordedTiming().Span()
	anyRecorded := slices.ContainsFunc(path, func(lesson *lessons.Lesson) bool {
		_, isRecorded := l.listed(lesson.Kernel)
		return isRecorded
	})
	switch both := (canvas.Line{own, canvas.Plain.Text("  "), recorded}); {
	case !anyRecorded:
		return canvas.Line{own}
	case len(l.measured.Results) == 0:
		return canvas.Line{recorded}
	case both.Width() <= width:
		return both
	}
	return canvas.Line{canvas.Good.Text("● measured here  "), recorded}
}

// fastestFirst orders kernels by their recorded speeds, so that the map fills soon.
func (l *runner) fastestFirst(kernels []*lessons.Kernel) []*lessons.Kernel {
	recorded := func(kernel *lessons.Kernel) float64 {
		speed, _ := l.Recorded.Find(kernel.Name, widget.RecordedSize)
		return speed.TFLOPS
	}
	return slices.SortedStableFunc(slices.Values(kernels), func(a, b *lessons.Kernel) int { return cmp.Compare(recorded(b), recorded(a)) })
}

// timing says where the speeds come from.
func (l *runner) timing() widget.Origin {
	switch {
	case l.hasGPU() && l.size.IsZero():
		return widget.Origin{Label: "choosing a size for this " + widget.ShortCard(l.card.Name)}
	case l.hasGPU():
		return measuredOn(l.card.Name, l.size)
	}
	return l.recordedTiming()
}

func (l *runner) recordedTiming() widget.Origin {
	if len(l.Recorded.Results) == 0 {
		return widget.Origin{Label: "no speeds: they need a GPU"}
	}
	return widget.RecordedOn(l.Recorded.Device, l.Recorded.Date)
}

func measuredOn(card string, size problem.Size) widget.Origin {
	return widget.Origin{Label: "measured: " + widget.ShortCard(card) + ", " + widget.Size(size), Measured: true}
}

// onRoofline leaves out FP64, whose roof is another.
func onRoofline(kernel *lessons.Kernel) bool { return kernel.Precision() != "FP64" }

// roofline has the kernels that are counted so far. It is nil if none is.
func (l *runner) roofline(current *lessons.Kernel) *panel.Roofline {
	if len(l.intensities) == 0 {
		return nil
	}
	r := &panel.Roofline{Roofs: panel.RoofsOf(*l.card), Pending: l.measuring()}
	for _, kernel := range l.Course.Kernels() {
		if intensity, counted := l.intensities[kernel]; counted {
			point := panel.Point{
				Name: kernel.Name, Intensity: intensity, TFLOPS: l.speed(kernel).TFLOPS,
				Tensor: kernel.OnTensorCores(), Current: kernel == current,
			}
			if f := l.forecasts[kernel]; point.TFLOPS > 0 {
				r.Timing = l.timing().Label
			} else if f != nil {
				if milliseconds, known := launch.PredictedMilliseconds(f.Launches); known {
					point.TFLOPS, point.Predicted = lessons.FLOPs(f.Size)/milliseconds/1e9, true
					r.Prediction = widget.PredictedOn(report.PredictedCard(f.Launches[0].Predicted), f.Size).Label
				}
			}
			r.Points = append(r.Points, point)
		}
	}
	return r
}

// precisionKernels are the course's last kernel of each precision, on Tensor Cores and off them.
func (l *runner) precisionKernels() (last []*lessons.Kernel) {
	for _, kernel := range slices.Backward(l.Course.Kernels()) {
		if !slices.ContainsFunc(last, func(later *lessons.Kernel) bool {
			return later.Builtin && later.Precision() == kernel.Precision() && later.OnTensorCores() == kernel.OnTensorCores()
		}) {
			last = append(last, kernel)
		}
	}
	return last
}

// precisions has the kernels whose errors are known so far. Unless this GPU runs
// them all, the speeds are all the recorded ones.
func (l *runner) precisions(current *lessons.Kernel) (p picture.Precisions) {
	precisionKernels, speeds, size := l.precisionKernels(), l.Recorded, widget.RecordedSize
	p.Timing, p.Pending = l.recordedTiming(), l.measuring()
	if l.hasGPU() && !slices.ContainsFunc(precisionKernels, func(k *lessons.Kernel) bool { return !k.RunsOn(*l.card) }) {
		speeds, size, p.Timing = &l.measured, l.speedSize(), l.timing()
	}
	for _, kernel := range precisionKernels {
		if accuracy, known := l.accuracies[kernel]; known {
			speed, _ := speeds.Find(kernel.Name, size)
			p.Points = append(p.Points, picture.Precision{
				Kernel: kernel.Name, Type: kernel.Precision(), Error: accuracy.Error, TFLOPS: speed.TFLOPS, Current: kernel == current,
			})
			if origin := widget.OriginOf(accuracy.Card); p.Errors.Label == "" || p.Errors == origin {
				p.Errors = origin
			} else {
				p.Errors = widget.Origin{Label: "partly simulated"}
			}
		}
	}
	return p
}
