package watch

import (
	"fmt"
	"slices"

	"warpstep/kernels/run"
	"warpstep/kernels/run/report"
	"warpstep/lessons"
	"warpstep/sim/access"
	"warpstep/sim/card"
	"warpstep/sim/finding"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

func (s *Screen) drawLimits(c canvas.Canvas) {
	occupancy, roofline := part{6, 1, 10, s.drawOccupancy}, part{9, 2, unlimited, s.drawRoofline}
	if c.H < 30 {
		occupancy = occupancy.rows(6)
	}
	if c.W < largeWidth {
		stack(c, occupancy, roofline, s.trafficPart())
		return
	}
	left, right := c.SplitLeft(c.W*2/5, columnGap)
	stack(left, occupancy, s.trafficPart(), s.sourcePart(s.main, 6))
	s.drawRoofline(right)
}

// limitsPart is occupancy beside the roofline.
func (s *Screen) limitsPart() part {
	return part{11, 1, 16, func(c canvas.Canvas) {
		left, right := c.SplitLeft(min(c.W*2/5, 62), columnGap)
		s.drawOccupancy(left)
		s.drawRoofline(right)
	}}
}

// drawUncounted stands in for a panel that needs counts, and reports whether it had to.
func (s *Screen) drawUncounted(c canvas.Canvas, title string, of *kernel) bool {
	counts := taskKey{kind: taskCounts, kernel: of}
	finished, err := s.queue.Finished(counts), s.queue.Err(counts)
	switch {
	case !finished:
		widget.Progress{Stage: "Counting"}.Draw(widget.Section(c, title))
	case err != nil:
		widget.Notice(widget.Section(c, title), canvas.Muted.Text("Not counted: "+err.Error()))
	}
	return !finished || err != nil
}

func (s *Screen) drawOccupancy(c canvas.Canvas) {
	if !s.drawUncounted(c, "Occupancy", s.main) {
		panel.DrawOccupancy(c, s.main.counts.Occupancy)
	}
}

func (s *Screen) drawRoofline(c canvas.Canvas) {
	if s.drawUncounted(c, "Roofline", s.main) {
		return
	}
	running, _ := s.queue.Running()
	roofline := panel.Roofline{Roofs: panel.RoofsOf(s.properties), Pending: running.kind == taskCounts || running.kind == taskTime}
	for _, of := range s.onRoofline() {
		if of.counts == nil || s.intensity(of) == 0 {
			continue
		}
		point := panel.Point{Name: of.name(), Intensity: s.intensity(of), TFLOPS: s.recordedTFLOPS(of), Tensor: of.mma != nil, Current: of == s.main}
		if milliseconds, p := of.predicted(); point.TFLOPS > 0 {
			roofline.Timing = widget.RecordedOn(run.Recorded().Device, run.Recorded().Date).Label
		} else if p != nil && s.hasRoofsOf(p.Card) {
			point.TFLOPS, point.Predicted = s.flops(of)/milliseconds/1e9, true
			roofline.Prediction = widget.PredictedOn(report.PredictedCard(p), s.options.Size).Label
		}
		roofline.Points = append(roofline.Points, point)
	}
	roofline.Draw(c)
}

// onRoofline lists the screen's kernels, its own first.
func (s *Screen) onRoofline() []*kernel {
	return slices.DeleteFunc(append([]*kernel{s.main, s.before}, s.peers...), func(of *kernel) bool { return of == nil })
}

// hasRoofsOf reports whether a card's speeds belong under this device's roofs.
func (s *Screen) hasRoofsOf(name string) bool {
	return s.properties.Simulated || card.ShortName(name) == card.ShortName(card.For(s.properties).ShortName)
}

// recordedTFLOPS is a built-in kernel's recorded speed, or 0 where that would mislead: under
// another card's roofs, or beside a kernel that has only a predicted speed, at another size.
func (s *Screen) recordedTFLOPS(of *kernel) float64 {
	recorded := run.Recorded()
	speed, _ := recorded.Find(of.target.Name, widget.RecordedSize)
	sameCard := s.properties.Name == recorded.Device || s.properties.Simulated && panel.RoofsOf(s.properties) == panel.RoofsOf(card.H100().Properties)
	if of.target.Builtin && sameCard && (s.main.target.Builtin || s.options.Size == widget.RecordedSize) {
		return speed.TFLOPS
	}
	return 0
}

// problemFLOPs is the problem's own operations, which alone count in a speed, or 0 unless the launch does just those.
func (s *Screen) problemFLOPs(of *kernel) float64 {
	if p := of.target.Problem; p != nil && p.Judged() && !s.options.OneOfSeveral && !s.options.Size.IsZero() {
		return float64(p.FLOPs) * float64(p.Work(s.options.Size))
	}
	return 0
}

func (s *Screen) flops(of *kernel) float64 {
	if w := of.counts.Work; s.problemFLOPs(of) == 0 && w != nil {
		return 2 * float64(w.MultiplyAdds+w.TensorMultiplyAdds)
	}
	return s.problemFLOPs(of)
}

// intensity is the operations for each byte asked of global memory, or 0 if unknown.
func (s *Screen) intensity(of *kernel) float64 {
	switch flops, bytes := s.problemFLOPs(of), of.counts.GlobalBytes(); {
	case flops > 0 && bytes > 0:
		return flops / float64(bytes)
	case of.counts.Work != nil:
		return of.counts.Work.FlopsPerByte
	}
	return 0
}

// trafficPart lists the whole launch's accesses by array.
func (s *Screen) trafficPart() part {
	if s.main.counts == nil || len(s.main.counts.Arrays) == 0 {
		return part{}
	}
	counts := s.main.counts
	rows, copied := len(counts.Arrays)+2, int64(0)
	if counts.Work != nil && counts.Work.TMABytes > 0 {
		rows, copied = rows+1, counts.Work.TMABytes
	}
	return part{rows, 0, rows, func(c canvas.Canvas) {
		table := widget.Table{-14, 14, 15, 7, 7}
		body := widget.Section(c, "Whole launch", canvas.Muted.Text(counts.Origin.String()))
		body.Fit(0, 0, table.Texts(canvas.Muted, "", "requests", "cost", "each", "ideal")...)
		for y, t := range counts.Arrays {
			each := func(total int64) string { return fmt.Sprintf("%.1f", float64(total)/float64(t.Requests)) }
			style := panel.CostColour(t.Cost, t.Ideal)
			x := body.Fit(0, y+1, table.Texts(canvas.Plain, t.Op+" "+t.Array, finding.Count(t.Requests), finding.Count(t.Cost), each(t.Cost), each(t.Ideal))...)
			body.Fit(x+2, y+1, style.Text(widget.Spark(float64(t.Cost)/float64(t.Requests)/access.WarpSize)), canvas.Muted.Text(" "+t.Unit))
		}
		if copied > 0 {
			x := body.Fit(0, rows-2, table.Texts(canvas.Plain, "TMA copies", "", finding.Count(copied/access.SectorBytes), "", "")...)
			body.Fit(x+4, rows-2, canvas.Muted.Text("sectors, simulated"))
		}
	}}
}

func (s *Screen) limitsSentence() canvas.Line {
	roofs := panel.RoofsOf(s.properties)
	switch counts := s.main.counts; {
	case counts == nil || roofs.TBPerSecond == 0 || s.intensity(s.main) == 0 && (counts.Work == nil || counts.GlobalBytes() == 0):
		return nil
	case s.intensity(s.main) == 0:
		return canvas.Line{
			canvas.Plain.Text("This kernel does no multiply-adds, so it is not on the roofline. It requests "), canvas.Bold.Text(widget.Bytes(int(counts.GlobalBytes()))),
			canvas.Plain.Textf(" of global memory, which DRAM moves in %s µs.", lessons.Number(float64(counts.GlobalBytes())/roofs.TBPerSecond/1e6)),
		}
	}
	peak, roof := roofs.TFLOPS, "FP32"
	if s.main.mma != nil {
		peak, roof = roofs.TensorTFLOPS, "Tensor Core"
	}
	return canvas.Line{
		canvas.Plain.Text("This kernel does "), canvas.Bold.Textf("%.3g FLOP", s.intensity(s.main)),
		canvas.Plain.Textf(" per byte that it requests. A kernel needs %.0f FLOP per byte of DRAM traffic to reach the %s peak.", peak/roofs.TBPerSecond, roof),
	}
}
