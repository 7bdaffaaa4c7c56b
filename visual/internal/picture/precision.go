package picture

import (
	"fmt"
	"math"

	"warpstep/lessons"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// Precisions are kernels' errors and speeds, and where each came from.
type Precisions struct {
	Points         []Precision
	Errors, Timing widget.Origin
	Pending        bool // more points or speeds are on their way
}

// Precision is one kernel. Its speed is 0 if unknown.
type Precision struct {
	Kernel, Type  string
	Error, TFLOPS float64
	Current       bool
}

// drawPrecisions plots speed against right digits, so that better is up and to the right.
func (s scene) drawPrecisions(c canvas.Canvas) {
	const labelWidth, mostDigits, mostTFLOPS = 4, 17, 1000
	all := s.Precisions
	if len(all.Points) == 0 {
		widget.Progress{Stage: "Measuring each precision's error"}.Draw(c)
		return
	}
	note := canvas.Muted.Textf("random inputs, K = %d", lessons.AccuracySize.K)
	if all.Pending {
		note = canvas.Accent.Text("measuring…")
	}
	plot, key := widget.Section(c.Sub(0, 0, c.W, 28), "TFLOP/s against right digits", note).SplitBottom(1, 0)
	g := widget.NewGraph(plot, labelWidth)
	for tflops := 1.0; tflops <= mostTFLOPS; tflops *= 10 {
		g.LabelY(widget.LogShare(tflops, 1, mostTFLOPS), fmt.Sprint(tflops))
	}
	for digits := 2.0; digits < mostDigits; digits += 2 {
		g.LabelX(digits/mostDigits, fmt.Sprint(digits))
	}
	put(key, 0, 0, canvas.Muted.Text("errors "), all.Errors.Span(), canvas.Muted.Text("  speeds "), all.Timing.Span())
	at := func(p Precision) widget.Spot {
		return widget.Spot{X: widget.LogShare(p.Error, 1, math.Pow10(-mostDigits)), Y: widget.LogShare(p.TFLOPS, 1, mostTFLOPS)}
	}
	for _, p := range all.Points {
		mark, _ := p.look()
		g.MarkApart(mark.Style, mark.Text, at(p))
	}
	for _, p := range all.Points {
		_, label := p.look()
		g.Label(at(p), label...)
	}
}

func (p Precision) look() (mark canvas.Span, label canvas.Line) {
	mark, speed := canvas.Bold.Text("●"), fmt.Sprintf("%.3g", p.TFLOPS)
	if p.Current {
		mark.Style |= canvas.Good
	}
	if p.TFLOPS == 0 {
		mark.Text, speed = "○", "untimed"
	}
	return mark, canvas.Line{mark.Style.Text(p.Type + " " + p.Kernel), canvas.Muted.Textf(" %s, error %.0e", speed, p.Error)}
}
