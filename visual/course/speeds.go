package course

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/lessons"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// tflops spells a speed, so that a column of them lines up.
func tflops(speed float64) string { return fmt.Sprintf("%.1f", speed) }

func (l *lab) speedSize() gemm.Size {
	if l.size != (gemm.Size{}) {
		return l.size
	}
	return widget.RecordedSize
}

// speed is this GPU's if there is one, and otherwise the recorded one. The two are never mixed.
func (l *lab) speed(kernel *lessons.Kernel) run.Speed {
	source := l.Recorded
	if l.hasGPU() {
		source = &l.measured
	}
	speed, _ := source.Find(kernel.Name, l.speedSize())
	return speed
}

// listed is the speed that the map shows, where a recorded one stands in until this GPU has measured its own.
func (l *lab) listed(kernel *lessons.Kernel) (speed run.Speed, standsIn bool) {
	timed := need{kind: needSpeed, kernel: kernel}
	if l.hasGPU() && kernel.RunsOn(*l.card) && (!l.queue.Finished(timed) || errors.Is(l.queue.Err(timed), errStopped)) {
		return l.Recorded.Find(kernel.Name, widget.RecordedSize)
	}
	return l.speed(kernel), false
}

// listedTiming says where the listed speeds come from, in at most so many columns if it can.
func (l *lab) listedTiming(path []*lessons.Lesson, width int) canvas.Line {
	own, recorded := l.timing().Span(), l.recordedTiming().Span()
	standIn := slices.ContainsFunc(path, func(lesson *lessons.Lesson) bool {
		_, standsIn := l.listed(lesson.Kernel)
		return standsIn
	})
	switch both := (canvas.Line{own, canvas.Plain.Text("  "), recorded}); {
	case !standIn:
		return canvas.Line{own}
	case len(l.measured.Results) == 0:
		return canvas.Line{recorded}
	case both.Width() <= width:
		return both
	}
	return canvas.Line{canvas.Good.Text("● measured here  "), recorded}
}

// quickestFirst orders kernels by their recorded speeds, so that the map fills soon.
func (l *lab) quickestFirst(kernels []*lessons.Kernel) []*lessons.Kernel {
	recorded := func(kernel *lessons.Kernel) float64 {
		speed, _ := l.Recorded.Find(kernel.Name, widget.RecordedSize)
		return speed.TFLOPS
	}
	return slices.SortedStableFunc(slices.Values(kernels), func(a, b *lessons.Kernel) int { return cmp.Compare(recorded(b), recorded(a)) })
}

// timing says where the speeds come from.
func (l *lab) timing() widget.Origin {
	switch {
	case l.hasGPU() && l.size == (gemm.Size{}):
		return widget.Origin{Label: "choosing a size for this " + widget.ShortCard(l.card.Name)}
	case l.hasGPU():
		return measuredOn(l.card.Name, l.size)
	}
	return l.recordedTiming()
}

func (l *lab) recordedTiming() widget.Origin {
	if len(l.Recorded.Results) == 0 {
		return widget.Origin{Label: "no speeds: they need a GPU"}
	}
	return widget.RecordedOn(l.Recorded.Device, l.Recorded.Date)
}

func measuredOn(card string, size gemm.Size) widget.Origin {
	return widget.Origin{Label: "measured: " + widget.ShortCard(card) + ", " + widget.Size(size), Measured: true}
}

// onRoofline leaves out FP64, whose roof is another.
func onRoofline(kernel *lessons.Kernel) bool { return kernel.Precision() != "FP64" }

// roofline has the kernels that are counted so far. It is nil if none is.
func (l *lab) roofline(current *lessons.Kernel) *panel.Roofline {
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
			if r.Points = append(r.Points, point); point.TFLOPS > 0 {
				r.Timing = l.timing().Label
			}
		}
	}
	return r
}
