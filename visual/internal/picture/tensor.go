package picture

import (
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
	product, lane := s.now().product, s.position(access.WarpSize)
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
