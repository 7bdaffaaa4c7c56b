package picture

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/x448/float16"

	"warpstep/kernels/problem/gemm"
	"warpstep/lessons"
	"warpstep/sim/access"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

const fragmentSide = 16

func (s scene) drawFragments(c canvas.Canvas) {
	product, lane := s.now().mma, s.position(access.WarpSize)
	if product == nil {
		drawNothing(c, s.now(), "does not use Tensor Cores")
		return
	}
	if c.H > Rows(lessons.Fragments)+2 {
		c = caption(c, product.Explain(lane)...)
	}
	product.Draw(c, 0, lane, nil)
}

// drawFlow follows the inputs from stage to stage, with how often each stage's elements are used by the next.
func (s scene) drawFlow(c canvas.Canvas) {
	r, elementBytes := s.now(), float64(s.Now.Target.Signature.Element(gemm.A).Bytes())
	stages := []struct {
		name, verb string
		colour     canvas.Style
		elements   float64
	}{
		{"global memory", "in A and B", canvas.MatrixB, float64(s.Size.K * (s.Size.M + s.Size.N))},
		{"shared memory", "copied in by blocks", canvas.MatrixA, r.loadedBytes(ptx.Global) / elementBytes},
		{"fragments", "loaded by warps", canvas.Accent, r.loadedBytes(ptx.Shared) / elementBytes},
		{"accumulators", "multiplied in", canvas.MatrixC, 2 * float64(s.Size.MultiplyAdds())},
	}
	body := widget.Section(c, "The inputs' way through "+r.name, canvas.Muted.Text("the whole launch at "+widget.Size(s.Size.Generic())))
	pitch := min(max((body.H+2)/len(stages), 2), 7)
	thick, width := max(pitch-3, 1), max(body.W/4, 19)
	for i, stage := range stages {
		y := i * pitch
		fillBox(body.Sub(0, y, width, thick), stage.colour, stage.name)
		put(body, width+2, y+(thick-1)/2, canvas.Bold.Textf("%11s", lessons.Number(stage.elements)), canvas.Muted.Text(" elements "+stage.verb))
		if i+1 < len(stages) {
			body.Sub(width/2, y+thick, 1, pitch-thick).Fill(canvas.Muted, "│")
			body.Set(width/2, y+pitch-1, canvas.Muted, "▼")
			put(body, width/2+2, y+(pitch+thick-1)/2, canvas.Plain.Text("each is used "),
				(canvas.Good | canvas.Bold).Text(lessons.Number(stages[i+1].elements/stage.elements)+"×"))
		}
	}
}

func toHalf(x float32) float32 { return float16.Fromfloat32(x).Float32() }

func unchanged(x float32) float32 { return x }

// precisions are ways to round the inputs and the sums.
var precisions = []struct {
	name       string
	input, sum func(float32) float32
}{
	{"FP32 in, FP32 sums", unchanged, unchanged},
	{"FP16 in, FP32 sums", toHalf, unchanged},
	{"FP16 in, FP16 sums", toHalf, toHalf},
}

const roundedTerms = 4096

// roundingErrors is each precision's root-mean-square error in some dot products, relative to their size.
var roundingErrors = sync.OnceValue(func() []float64 {
	errors, magnitude, random := make([]float64, len(precisions)), 0.0, rand.New(rand.NewPCG(1, 1))
	for range 16 {
		exact, sums := 0.0, make([]float32, len(precisions))
		for range roundedTerms {
			a, b := 2*random.Float32()-1, 2*random.Float32()-1
			exact += float64(a) * float64(b)
			for i, p := range precisions {
				sums[i] = p.sum(sums[i] + float32(p.input(a)*p.input(b))) // the conversion forbids fusing, on any CPU
			}
		}
		magnitude = math.Hypot(magnitude, exact)
		for i, sum := range sums {
			errors[i] = math.Hypot(errors[i], float64(sum)-exact)
		}
	}
	for i := range errors {
		errors[i] /= magnitude
	}
	return errors
})

func (s scene) drawRounding(c canvas.Canvas) {
	const labelWidth, errorWidth, maxDigits = 20, 26, 7
	values := []float32{0.1, 3.14159, 2049, 70000}
	body := widget.Section(c, "What FP16 keeps of a number")
	for i, column := range body.From(6, 0).Columns(len(values), 1) {
		put(column, 0, 0, canvas.Plain.Textf("%.6g", values[i]))
		put(column, 0, 1, (canvas.Warn|canvas.Bold).Textf("%.6g", toHalf(values[i])))
	}
	put(body, 0, 0, canvas.Muted.Text("FP32"))
	put(body, 0, 1, canvas.Muted.Text("FP16"))
	body = widget.Section(body.From(0, 3), "Correct digits in a sum of "+lessons.Number(roundedTerms)+" products", canvas.Muted.Text("random inputs, on this CPU"))
	pitch := min(max(body.H/len(precisions), 1), 4)
	for i, err := range roundingErrors() {
		band, digits, style := body.Sub(0, i*pitch+pitch/2, body.W, max(pitch-1, 1)), -math.Log10(err), canvas.Muted
		if i == 1 {
			style = canvas.Warn
		}
		put(band, 0, 0, canvas.Plain.Text(precisions[i].name))
		widget.Bar(band.Sub(labelWidth, 0, band.W-labelWidth-errorWidth, band.H), style, digits/maxDigits)
		put(band, band.W-errorWidth+1, 0, canvas.Bold.Textf("%.1f digits", digits), canvas.Muted.Textf(", error %.0e", err))
	}
}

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
