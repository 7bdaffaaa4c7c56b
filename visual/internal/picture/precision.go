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

// drawPrecisions plots speed against correct digits, so that better is up and to the right.
func (s scene) drawPrecisions(c canvas.Canvas) {
	const labelWidth, maxDigits, maxTFLOPS = 4, 17, 1000
	all := s.Precisions
	if len(all.Points) == 0 {
		widget.Progress{Stage: "Measuring each precision's error"}.Draw(c)
		return
	}
	note := canvas.Muted.Textf("random inputs, K = %d", lessons.AccuracySize.K)
	if all.Pending {
		note = canvas.Accent.Text("measuring…")
	}
	plot, key := widget.Section(c.Sub(0, 0, c.W, 28), "TFLOP/s against correct digits", note).SplitBottom(1, 0)
	g := widget.NewGraph(plot, labelWidth)
	accuracy, speed := widget.LogScale{From: 1, To: math.Pow10(-maxDigits)}, widget.LogScale{From: 1, To: maxTFLOPS}
	for tflops := 1.0; tflops <= maxTFLOPS; tflops *= 10 {
		g.LabelY(speed.Share(tflops), fmt.Sprint(tflops))
	}
	for digits := 2.0; digits < maxDigits; digits += 2 {
		g.LabelX(digits/maxDigits, fmt.Sprint(digits))
	}
	put(key, 0, 0, canvas.Muted.Text("errors "), all.Errors.Span(), canvas.Muted.Text("  speeds "), all.Timing.Span())
	at := func(p Precision) widget.Point {
		return widget.Point{X: accuracy.Share(p.Error), Y: speed.Share(p.TFLOPS)}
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

const pieceCount = 3

// pieces splits a float as split-fp32 does: each is the bfloat16 nearest to what is left.
func pieces(x float32) (all [pieceCount]float32) {
	for i := range all {
		bits := math.Float32bits(x)
		all[i] = math.Float32frombits((bits + 0x7fff + bits>>16&1) &^ 0xffff)
		x -= all[i]
	}
	return all
}

// drawPieces puts each piece's bits under those of the float.
func (s scene) drawPieces(c canvas.Canvas) {
	const labelWidth, floatBits, valueWidth = 4, 24, 18
	values := []float32{math.Pi, 0.1, 1.0 / 3, 1234.567, 1.5}
	x := values[s.position(len(values))]
	body := widget.Section(c, "One float as three bfloat16s", canvas.Muted.Text("bits, from the highest"))
	pitch, cell := min(max((body.H-3)/5, 1), 3), min(max((body.W-labelWidth-valueWidth)/floatBits, 1), 4)
	_, top := math.Frexp(float64(x))
	row := func(y int, name string, colour canvas.Style, value float32, bits int) {
		line := body.Row(y * pitch)
		put(line, 0, 0, canvas.Bold.Text(name))
		size := math.Abs(float64(value))
		_, own := math.Frexp(size)
		for i := range floatBits {
			style, text := canvas.Faint, "·"
			if place := top - 1 - i; value != 0 && place < own && place >= own-bits {
				style, text = colour|canvas.Reverse, fmt.Sprint(int64(math.Ldexp(size, -place))&1)
			}
			put(line, labelWidth+i*cell, 0, style.Textf("%-*s", cell, text))
		}
		put(line, labelWidth+floatBits*cell+1, 0, canvas.Plain.Textf("%+.9g", value))
	}
	row(0, "x", canvas.Plain, x, floatBits)
	rest := float64(x)
	for i, piece := range pieces(x) {
		row(i+1, fmt.Sprint("x", i), canvas.MatrixA+canvas.Style(i), piece, 8) //nolint:gosec // 0 to 2
		rest -= float64(piece)
	}
	caption(body.From(0, 4*pitch+1), canvas.Muted.Text("Each piece is the nearest to what is left, so it may be negative.\nx − x0 − x1 − x2 = "),
		(canvas.Good|canvas.Bold).Textf("%g", rest))
}

// drawProducts sizes up the nine products of two floats' pieces.
func (s scene) drawProducts(c canvas.Canvas) {
	const labelWidth = 4
	a, b := float32(math.Pi), float32(math.E)
	body := widget.Section(c, "The nine products in π × e", canvas.Muted.Text("as shares of the whole"))
	grid, height := body.Sub(labelWidth, 1, min(body.W-labelWidth, 100), body.H), min(max((body.H-3)/pieceCount, 1), 6)
	dropped := 0.0
	for j, column := range grid.Columns(pieceCount, 1) {
		put(body, labelWidth+j*(grid.W+1)/pieceCount+column.W/2-1, 0, canvas.MatrixB.Textf("b%d", j))
		for i := range pieceCount {
			share := float64(pieces(a)[i]) * float64(pieces(b)[j]) / (float64(a) * float64(b))
			cell, text := column.Sub(0, i*height, column.W, max(height-1, 1)), fmt.Sprintf("%+.1e", share)
			put(body, 0, 1+i*height+(cell.H-1)/2, canvas.MatrixA.Textf("a%d", i))
			if i+j < pieceCount {
				fillBox(cell, [...]canvas.Style{canvas.Good, canvas.Accent, canvas.MatrixC}[i+j], text)
			} else {
				dropped += share
				middle(cell, canvas.Muted.Text(text+" dropped"))
			}
		}
	}
	caption(body.From(0, 1+pieceCount*height), canvas.Plain.Textf("The three dropped come to %.1e. FP32 itself rounds by up to %.1e.", math.Abs(dropped), 0x1p-24))
}
