package watch

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/run/page"
	"warpstep/kernels/run/report"
	"warpstep/kernels/target"
	"warpstep/sim/prediction"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// predictor is a Recorder that predicts when asked. Any other was given its time with its counts, as a program's launch is.
type predictor interface {
	Predict(context.Context, *target.Target, problem.Size, prediction.Detail) (*launch.Forecast, error)
}

// predict gives the launches of a target's plan, the one on show first.
func predict(ctx context.Context, recorder Recorder, t *target.Target, size problem.Size, detail prediction.Detail) ([]launch.Launch, error) {
	if p, ok := recorder.(predictor); ok {
		forecast, err := p.Predict(ctx, t, size, detail)
		if err != nil {
			return nil, err
		}
		return forecast.Launches, nil
	}
	counts, err := recorder.Count(ctx, t, size)
	if err != nil {
		return nil, err
	}
	return []launch.Launch{*counts}, nil
}

// predicted gives the time of all of a kernel's launches, and the explanation of the first. That is nil unless each has a time.
func (s *kernel) predicted() (milliseconds float64, first *prediction.Prediction) {
	if milliseconds, known := launch.PredictedMilliseconds(s.forecast); known {
		return milliseconds, s.forecast[0].Predicted
	}
	return 0, nil
}

// unpredicted says why a kernel has no time, or none yet.
func (s *Screen) unpredicted(of *kernel) string {
	if of.forecast == nil {
		if err := cmp.Or(s.queue.Err(taskKey{kind: taskTime, kernel: of}), s.queue.Err(taskKey{kind: taskTimeline, kernel: of})); err != nil {
			return "No predicted time: " + err.Error()
		}
		return "Predicting…"
	}
	reason := ""
	for i := range of.forecast {
		reason = cmp.Or(reason, of.forecast[i].Unpredicted)
	}
	return "No predicted time: " + cmp.Or(reason, "the simulator did not time this launch")
}

func (s *Screen) drawTime(c canvas.Canvas) {
	_, p := s.main.predicted()
	if p == nil {
		widget.Notice(widget.Section(c, "Predicted time"), canvas.Plain.Text(s.unpredicted(s.main)))
		return
	}
	shown := 3
	if c.H >= 30 {
		shown = 6
	}
	units := part{draw: s.drawUnits}.rows(min(len(p.Units), shown) + 2)
	lines := part{draw: s.drawSlowLines}.rows(min(len(p.Lines), shown) + 1).when(len(p.Lines) > 0)
	if c.W >= mediumWidth+30 && lines.draw != nil {
		units, lines = units.rows(max(units.least, lines.least)).beside(c.W-80, lines.draw), part{}
	}
	stack(c, units, lines, s.timelinePart(p), s.advicePart(c.W).when(c.H >= 30))
}

// drawUnits is Nsight Compute's Speed of Light: how near each unit is to its peak.
func (s *Screen) drawUnits(c canvas.Canvas) {
	total, p := s.main.predicted()
	title := "Predicted time " + page.Milliseconds(p.Milliseconds)
	if len(s.main.forecast) > 1 {
		title += fmt.Sprintf(", of %s in %d launches", page.Milliseconds(total), len(s.main.forecast))
	}
	body := widget.Section(c, title, canvas.Muted.Text("on "+report.PredictedCard(p)))
	for y, u := range p.Units[:min(len(p.Units), body.H-1)] {
		style := canvas.Accent
		if u.Unit == p.BoundBy {
			style = canvas.Warn
		}
		x := body.Fit(0, y, widget.Table{-22, 6, -9}.Row(canvas.Plain.Text(string(u.Unit)), canvas.Bold.Text(page.Percent(u.Fraction)), canvas.Muted.Text(" of peak"))...)
		widget.Meter(body.From(x, y), style, u.Fraction)
	}
	body.Fit(0, body.H-1, canvas.Muted.Text(report.Caches(p)))
}

func (s *Screen) drawSlowLines(c canvas.Canvas) {
	_, p := s.main.predicted()
	note := "predicted"
	if p.RegistersEstimated {
		note += fmt.Sprintf(", with registers estimated at %d", p.Registers)
	}
	body := widget.Section(c, "Time by line", canvas.Muted.Text(note))
	for y, line := range p.Lines[:min(len(p.Lines), body.H)] {
		at := fmt.Sprintf("%4d", line.Line)
		if sources := s.main.target.Sources; len(sources) > 0 && line.File != "" && line.File != sources[0].Name {
			at = fmt.Sprintf("%s:%d", filepath.Base(line.File), line.Line)
		}
		body.Fit(0, y, canvas.Bold.Textf("%6s ", page.Percent(line.Fraction)), canvas.Accent.Text(widget.Spark(line.Fraction)),
			canvas.Muted.Text(" "+at+"  "), canvas.Plain.Text(strings.TrimSpace(s.main.target.Line(line.Position))))
	}
}

func (s *Screen) timelinePart(p *prediction.Prediction) part {
	if p.Timeline != nil {
		timeline := panel.Timeline{Timeline: p.Timeline, Scroll: &s.timelineScroll}
		return part{min(10, timeline.Rows()), 1, timeline.Rows(), timeline.Draw}
	}
	text := "Predicting…"
	if s.queue.Finished(taskKey{kind: taskTimeline, kernel: s.main}) {
		text = "There is none for this launch."
	}
	return part{10, 1, unlimited, func(c canvas.Canvas) { widget.Notice(widget.Section(c, "Warp timeline"), canvas.Muted.Text(text)) }}
}

func (s *Screen) advicePart(width int) part {
	const mostRows = 6
	var lines []canvas.Line
	l := &s.main.forecast[0]
	for _, a := range l.Advice {
		if saving := report.Saving(l, a); saving != "" {
			if a.Line > 0 {
				a.Message = fmt.Sprintf("Line %d: %s", a.Line, a.Message)
			}
			lines = append(lines, canvas.Wrap(width, canvas.Good.Text(saving+" "), canvas.Plain.Text(a.Message))...)
		}
	}
	draw := func(c canvas.Canvas) { widget.Lines(widget.Section(c, "Advice"), lines) }
	return part{draw: draw}.rows(min(len(lines), mostRows) + 1).when(len(lines) > 0)
}

func (s *Screen) timeSentence(width int) canvas.Line {
	_, p := s.main.predicted()
	if p == nil {
		return canvas.Line{}
	}
	line := canvas.Line{canvas.Plain.Text(p.Bottleneck)}
	if line.Width() <= width && p.Timeline != nil {
		line = append(line, canvas.Muted.Text("\nA gap in a scheduler's row is latency that none of its warps can hide."))
	}
	return line
}

func (s *Screen) scrollTimeline(step image.Point) func(delta int) tea.Cmd {
	return func(delta int) tea.Cmd {
		s.timelineScroll = s.timelineScroll.Add(step.Mul(delta))
		return nil
	}
}

// sameSpeed is the ratio within which two predicted times cannot be told apart, given the model's error.
const sameSpeed = 1.1

// drawTimes says which of the two compared kernels is faster, and what bounds each. With more than two rows it says that in full.
func (s *Screen) drawTimes(c canvas.Canvas) {
	before, p := s.before.predicted()
	now, q := s.main.predicted()
	verdict := "Predicted time"
	switch {
	case p == nil || q == nil:
	case before > sameSpeed*now:
		verdict = fmt.Sprintf("Predicted: %s is %.1f× faster", s.main.name(), before/now)
	case now > sameSpeed*before:
		verdict = fmt.Sprintf("Predicted: %s is %.1f× slower", s.main.name(), now/before)
	default:
		verdict = "Predicted: within 10%, too close to tell"
	}
	var card canvas.Span
	if known := cmp.Or(p, q); known != nil {
		card = canvas.Muted.Text("on " + report.PredictedCard(known))
	}
	body := widget.Section(c, canvas.Line{canvas.Plain.Text(verdict)}.Shortened(c.W-canvas.Width(card.Text)-2).String(), card)
	for i, side := range body.Columns(2, columnGap) {
		of := []*kernel{s.before, s.main}[i]
		milliseconds, p := of.predicted()
		if p == nil {
			widget.Lines(side, canvas.Wrap(side.W, canvas.Muted.Text(s.unpredicted(of))))
			continue
		}
		x := side.Fit(0, 0, canvas.Bold.Text(page.Milliseconds(milliseconds)), canvas.Plain.Text(" · "+string(p.BoundBy)))
		widget.Meter(side.From(max(x+1, 33), 0), canvas.Accent, milliseconds/max(before, now))
		widget.Lines(side.From(0, 1), canvas.Wrap(side.W, canvas.Muted.Text(p.Bottleneck)))
	}
}
