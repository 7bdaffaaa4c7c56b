package course

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/lessons"
	"warpstep/visual/internal/widget"
	"warpstep/visual/shell"
)

// running runs the lesson's kernels whole, on the GPU if there is one.
type running struct {
	*lesson
	job     shell.Job[*lessons.Facts]
	size    gemm.Size // zero until the machine has chosen one
	largest int       // side that the student may ask for

	result *lessons.Facts // nil unless the last run finished
	timing widget.Origin  // of its speeds
	err    error
	scroll scroller
	art    figure // where there is room to spare
}

const (
	smallestSide = 64
	// largestSimulatedSide takes the simulator some seconds. A GPU's limit is its default size.
	largestSimulatedSide = 1024
)

func newRun(l *lesson) step { return &running{lesson: l, art: l.figure(l.opening().Picture)} }

func (r *running) Init() tea.Cmd {
	if r.result != nil {
		return nil
	}
	return r.start()
}

func (r *running) pause() { r.job.Cancel() }

func (r *running) origin() widget.Origin {
	if r.result == nil {
		return widget.Origin{}
	}
	return widget.OriginOf(r.result.Now.Report.Card)
}

func (r *running) text() string {
	return r.Outcome.All().Text(nil) + "TFLOP/s cuBLAS request sector wavefront"
}

func (r *running) start() tea.Cmd {
	size := r.size
	r.result, r.err = nil, nil
	return r.job.Start(func(ctx context.Context, report shell.Report) (*lessons.Facts, error) {
		m, err := r.lab.Open()
		if err != nil {
			return nil, err
		}
		return r.Run(ctx, m, size, func(p run.Progress) { report(widget.Progress(p)) })
	}, func(facts *lessons.Facts, err error) tea.Cmd {
		if r.err = err; err != nil {
			return nil
		}
		r.keep(facts)
		return r.complete(lessons.Run, nil)
	})
}

// keep takes in a run. The simulator has no speeds, so the recorded ones stand in, and are labelled.
func (r *running) keep(facts *lessons.Facts) {
	if r.result, r.size = facts, facts.Size; r.largest == 0 {
		r.largest = facts.Size.M
	}
	if report := facts.Now.Report; report.Device == run.GPU {
		r.timing = measuredOn(report.Card, facts.Size)
		return
	}
	r.largest, r.timing = max(r.largest, largestSimulatedSide), r.lab.recordedTiming()
	for _, e := range facts.Each() {
		e.Speed, _ = r.lab.Recorded.Find(e.Target.Name, widget.RecordedSize)
	}
}

func (r *running) resize(delta int) tea.Cmd {
	side := r.size.M / 2
	if delta > 0 {
		side = r.size.M * 2
	}
	if side < smallestSide || side > r.largest {
		return nil
	}
	r.size = gemm.Cube(side)
	return r.start()
}

func (r *running) cancel() tea.Cmd {
	r.job.Cancel()
	r.err = errStopped
	return nil
}

func (r *running) Keys() []shell.Key {
	return append([]shell.Key{
		shell.Bind("esc", "cancel", r.cancel, "esc").Explain("stop the run").When(r.job.Running()),
		r.continueKey().When(!r.job.Running()),
		shell.Bind("r", "again", r.start, "r").Explain("run again").When(!r.job.Running()),
		shell.Pair("-/+", "size", r.resize, "-", "+", "_", "=").Explain("halve, double the size").When(r.largest > 0),
	}, r.scroll.keys()...)
}
