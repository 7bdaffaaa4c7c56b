package course

import (
	"cmp"
	"errors"
	"math"
	"slices"

	tea "charm.land/bubbletea/v2"

	"warpstep/lessons"
	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// The ladder's columns.
const (
	titleColumn  = 5
	marksColumn  = 26
	barColumn    = 33
	figuresWidth = 26
)

// scale is the speeds at the ends of a bar. It is logarithmic, as the ladder spans three powers of ten.
type scale struct{ least, most float64 }

// scale is zero if no speed is known.
func (s *Screen) scale() (span scale) {
	for _, kernel := range s.options.Course.Kernels() {
		if speed, _ := s.lab.listed(kernel); speed.TFLOPS > 0 {
			span = scale{min(cmp.Or(span.least, speed.TFLOPS), speed.TFLOPS/1.5), max(span.most, speed.TFLOPS)}
		}
	}
	return span
}

func (s scale) share(tflops float64) float64 { return widget.LogShare(tflops, s.least, s.most) }

// draw marks the powers of ten above the bars.
func (s scale) draw(c canvas.Canvas) {
	end := 0
	for tflops := math.Pow10(int(math.Ceil(math.Log10(s.least)))); tflops <= s.most; tflops *= 10 {
		label := canvas.Line{canvas.Faint.Text("╷"), canvas.Muted.Textf("%g", tflops)}
		if x := int(s.share(tflops) * float64(c.W)); x >= end && x+label.Width() <= c.W {
			end = c.Spans(x, 0, label...)
		}
	}
}

// drawLadder lists the path's lessons, or its first ones, with their speeds side by side, with up to so many rows to each.
func (s *Screen) drawLadder(c canvas.Canvas, path []*lessons.Lesson, mostPitch int) {
	scale, pitch := s.scale(), min(max((c.H-1)/len(path), 1), mostPitch)
	body := widget.Section(c, "Lessons", s.lab.listedTiming(path, c.W-len("Lessons "))...)
	heads := body.Row(0)
	body = body.From(0, 1)
	room := (body.H + min(pitch-1, 1)) / pitch // the last needs no blank row after it
	first := arith.Clamp(slices.Index(path, s.selected)-room/2, len(path)-room+1)
	if room < len(path) {
		widget.Scrollbar(body, first, len(path))
		body = body.Sub(0, 0, body.W-gutter, body.H)
	}
	if heads = heads.Sub(0, 0, body.W, 1); scale.most > 0 {
		heads.Sub(0, 0, barColumn-1, 1).Right(0, canvas.Muted.Text("log scale"))
		scale.draw(heads.Sub(barColumn, 0, heads.W-barColumn-figuresWidth, 1))
		heads.Right(0, canvas.Muted.Textf("%7s%7s%6s %4s", "TFLOP/s", "cuBLAS", "share", "type"))
	}
	for i := first; i < min(first+room, len(path)); i++ {
		rung := body.Sub(0, (i-first)*pitch, body.W, max(pitch-1, 1))
		s.drawRung(rung, i, scale)
		if s.lesson == nil {
			rung.OnClick(func(int, int) tea.Cmd {
				if path[i] == s.selected {
					return s.open(s.selected)
				}
				return s.selectAt(i)
			})
		}
	}
	if s.lesson == nil {
		body.OnWheel(s.selectBy)
	}
}

func (s *Screen) drawRung(c canvas.Canvas, index int, scale scale) {
	path := s.path()
	l, title := path[index], canvas.Plain
	if l == s.selected {
		title = canvas.Accent | canvas.Bold
		c.Set(0, 0, title, "▶")
	}
	c.Fit(2, 0, canvas.Muted.Textf("%2d", index+1))
	c.Sub(0, 0, marksColumn-1, 1).Fit(titleColumn, 0, title.Text(l.Title))
	c.Fit(marksColumn, 0, s.stepMarks(l))
	c.Row(1).Fit(titleColumn, 0, canvas.Muted.Text(l.Summary))
	// A kernel that several lessons use has its speed beside the last, which teaches it.
	if !slices.ContainsFunc(path[index+1:], func(later *lessons.Lesson) bool { return later.Kernel == l.Kernel }) {
		s.drawSpeed(c.Row(0).From(barColumn, 0), l, scale)
	}
	if l == s.selected {
		c.Sub(0, 0, c.W, 2).Wash(canvas.Accent)
	}
}

func (s *Screen) drawSpeed(c canvas.Canvas, l *lessons.Lesson, scale scale) {
	speed, standsIn := s.lab.listed(l.Kernel)
	timed := need{kind: needSpeed, kernel: l.Kernel}
	running, _ := s.lab.queue.Running()
	measuring := running == timed
	switch err := s.lab.queue.Err(timed); {
	case l.Study != "":
		c.Fit(0, 0, canvas.Muted.Text("warpstep "+lessons.Subjects[l.Study].Command))
	case standsIn:
		label := canvas.Warn.Textf("%-18s", " ○ recorded")
		if measuring {
			label = canvas.Accent.Textf("%-18s", " ○ measuring…")
		}
		widget.Bar(c.Sub(0, 0, c.W-figuresWidth, 1), canvas.Faint, scale.share(speed.TFLOPS))
		c.Right(0, canvas.Muted.Textf("%7s", tflops(speed.TFLOPS)), label)
	case speed.TFLOPS > 0:
		ink := map[string]canvas.Style{"FP16": canvas.Warn, "FP64": canvas.MatrixC}[l.Kernel.Precision()]
		if ink == canvas.Plain {
			ink = canvas.MatrixA
		}
		widget.Bar(c.Sub(0, 0, c.W-figuresWidth, 1), ink, scale.share(speed.TFLOPS))
		cublas, share := "–", canvas.Muted.Textf("%6s", "–")
		if speed.CublasTFLOPS > 0 {
			cublas, share = tflops(speed.CublasTFLOPS), canvas.Plain.Textf("%5.0f%%", 100*speed.TFLOPS/speed.CublasTFLOPS)
		}
		c.Right(0, canvas.Bold.Textf("%7s", tflops(speed.TFLOPS)), canvas.Muted.Textf("%7s", cublas), share, ink.Textf(" %4s", l.Kernel.Precision()))
	case s.lab.hasGPU() && !l.Kernel.RunsOn(*s.lab.card):
		c.Fit(0, 0, canvas.Muted.Text("not on this card: simulated"))
	case measuring:
		c.Fit(0, 0, canvas.Accent.Text("measuring…"))
	case errors.Is(err, errStopped):
		c.Fit(0, 0, canvas.Muted.Text("not measured"))
	case err != nil:
		c.Fit(0, 0, canvas.Warn.Text("could not be timed here"))
	case s.lab.queue.Finished(timed):
		c.Fit(0, 0, canvas.Bad.Text("wrong, so not timed"))
	}
}
