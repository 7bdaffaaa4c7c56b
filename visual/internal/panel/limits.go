package panel

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"warpstep/sim/arith"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/occupancy"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// DrawOccupancy shows how full the blocks that fit make one SM, and which
// resource keeps another out. It needs 6 rows, and adds the warp slots in more.
func DrawOccupancy(c canvas.Canvas, o occupancy.Occupancy) {
	bound := ""
	if !o.RegistersKnown {
		bound = "at most "
	}
	body := widget.Section(c, "Occupancy", canvas.Bold.Textf("%s%.0f%%", bound, 100*o.Fraction()),
		canvas.Muted.Textf(" · %d of %d warps", o.Warps, o.MaxWarps))
	limits := len(o.Limits)
	if !o.RegistersKnown {
		limits++
	}
	if body.H < limits {
		return
	}
	if slots := min((body.W+1)/2/16*16, 32); slots > 0 && body.H > limits+arith.Ceil(o.MaxWarps, slots) {
		drawSlots(body, o, slots)
		body = body.From(0, arith.Ceil(o.MaxWarps, slots))
	}
	for y, limit := range o.Limits {
		drawLimit(body.Row(y), o, limit)
	}
	if !o.RegistersKnown {
		body.Fit(0, limits-1, canvas.Muted.Text("registers     unknown without ptxas or a GPU"))
	}
	if body.H > limits && len(o.LimitedBy) > 0 {
		var scarce []string
		for _, resource := range o.LimitedBy {
			scarce = append(scarce, string(resource))
		}
		widget.Lines(body.From(0, limits), canvas.Wrap(body.W,
			canvas.Plain.Textf("An SM holds %s%s at a time, limited by ", bound, Plural(o.Blocks, "block")),
			canvas.Warn.Text(english.WordSeries(scarce, "and")), canvas.Plain.Text(".")))
	}
}

// drawSlots draws the SM's warp slots, in a shape for each block in turn.
func drawSlots(c canvas.Canvas, o occupancy.Occupancy, perRow int) {
	for slot := range o.MaxWarps {
		style, glyph := canvas.Faint, "·"
		if slot < o.Warps {
			style, glyph = canvas.Accent, [...]string{"■", "●"}[slot*o.Blocks/o.Warps%2]
		}
		c.Set(slot%perRow*2, slot/perRow, style, glyph)
	}
}

func drawLimit(c canvas.Canvas, o occupancy.Occupancy, limit occupancy.Limit) {
	const nameWidth, fitsWidth, amountWidth = 14, 12, 20
	style, mark := canvas.Accent, " "
	if slices.Contains(o.LimitedBy, limit.Resource) {
		style, mark = canvas.Warn, "◀"
	}
	c.Fit(0, 0, canvas.Muted.Text(string(limit.Resource)))
	meter, fits := c.From(nameWidth, 0).SplitLeft(c.W-nameWidth-fitsWidth, 1)
	fits.Fit(0, 0, canvas.Plain.Textf("%4d fit ", limit.Blocks), style.Text(mark))
	if meter.W > amountWidth+10 {
		meter.Right(0, canvas.Muted.Textf("%s of %s", finding.Count(o.Blocks*limit.PerBlock), finding.Count(limit.PerSM)))
		meter = meter.Sub(0, 0, meter.W-amountWidth, 1)
	}
	widget.Meter(meter, style, float64(max(o.Blocks, 1)*limit.PerBlock)/float64(limit.PerSM))
}

// Roofs are the most that a card can compute and move.
type Roofs struct {
	TFLOPS, TensorTFLOPS float64 // FP32, and FP16 on Tensor Cores
	TBPerSecond          float64
}

// RoofsOf estimates the roofs from a card's clocks and generation.
func RoofsOf(p device.Properties) Roofs {
	c := card.For(p)
	return Roofs{c.PeakFLOPS() / 1e12, c.PeakTensorFLOPS() / 1e12, c.PeakBandwidth() / 1e12}
}

// Point is a kernel on the roofline.
type Point struct {
	Name      string
	Intensity float64 // operations for each byte of the global sectors that it requests
	TFLOPS    float64 // 0 when nothing was timed: it is then drawn on its roof
	Predicted bool
	Tensor    bool
	Current   bool
}

// Roofline plots speed against arithmetic intensity, both on logarithmic axes.
type Roofline struct {
	Roofs  Roofs
	Points []Point // short of room, the last ones are left out
	Timing string  // where the points' speeds come from: "measured: …", "recorded: …"
	// Prediction is the same for the predicted ones: "predicted: …".
	Prediction string
	Pending    bool // more points or speeds are on their way
}

const (
	minIntensity, maxIntensity = 0.03, 1000
	minTFLOPS                  = 0.1
	predictedMark              = "◇"
)

func (r Roofline) at(intensity, tflops float64) widget.Point {
	across, up := widget.LogScale{From: minIntensity, To: maxIntensity}, widget.LogScale{From: minTFLOPS, To: 2 * r.Roofs.TensorTFLOPS}
	return widget.Point{X: across.Share(intensity), Y: up.Share(tflops)}
}

// Draw needs at least 8 rows. A few points are named where they stand. More would
// crowd each other, so they get letters and a table.
func (r Roofline) Draw(c canvas.Canvas) {
	const labelWidth, maxNamed, tableWidth, minPlotWidth = 4, 4, 23, 40
	note := canvas.Muted.Text("TFLOP/s against FLOP per byte")
	if r.Pending {
		note = canvas.Accent.Text("measuring…")
	}
	body := widget.Section(c, "Roofline", note)
	if body.H < 5 || body.W < 30 || r.Roofs.TBPerSecond <= 0 || r.Roofs.TFLOPS <= 0 {
		return
	}
	var table canvas.Canvas
	if len(r.Points) > maxNamed && body.W > minPlotWidth+tableWidth {
		body, table = body.SplitLeft(body.W-tableWidth-2, 2)
	}
	var keys []canvas.Line
	if r.Prediction != "" {
		keys = append(keys, Key(canvas.Plain, predictedMark, r.Prediction).Shortened(body.W))
	}
	if r.Prediction != "" && r.Timing != "" { // neither label may give way to the other
		DrawKeys(body, keys...)
		body, keys = body.Sub(0, 0, body.W, body.H-1), nil
	}
	g := widget.NewGraph(body.Sub(0, 0, body.W, body.H-1), labelWidth)
	r.drawRoofs(g)
	if r.Timing != "" {
		keys = append(keys, Key(canvas.Muted, "speeds", r.Timing))
	}
	if table.W > 0 {
		r.drawLettered(g, table)
	} else if r.drawNamed(g); slices.ContainsFunc(r.Points, func(p Point) bool { return p.TFLOPS == 0 }) {
		keys = append(keys, Key(canvas.Plain, "○", "not timed"))
	}
	g.Label(r.at(maxIntensity, r.Roofs.TFLOPS), canvas.Accent.Textf("FP32 %.0f", r.Roofs.TFLOPS))
	g.Label(r.at(r.Roofs.TensorTFLOPS/r.Roofs.TBPerSecond/2, r.Roofs.TensorTFLOPS), canvas.Accent.Textf("Tensor Cores %.0f", r.Roofs.TensorTFLOPS))
	g.Label(r.at(0.5, r.Roofs.TBPerSecond/3), canvas.Accent.Textf("memory %.1f TB/s", r.Roofs.TBPerSecond))
	DrawKeys(body, append(keys, Key(canvas.Accent, "⠤", "roofs, estimated"))...)
}

func (r Roofline) drawRoofs(g widget.Graph) {
	for tflops := 1.0; tflops < 2*r.Roofs.TensorTFLOPS; tflops *= 10 {
		g.LabelY(r.at(1, tflops).Y, fmt.Sprint(tflops))
	}
	for _, intensity := range []float64{0.1, 1, 10, 100} {
		g.LabelX(r.at(intensity, 1).X, fmt.Sprint(intensity))
	}
	slope := func(tflops float64) widget.Point { return r.at(tflops/r.Roofs.TBPerSecond, tflops) }
	g.Line(canvas.Accent, slope(max(minTFLOPS, minIntensity*r.Roofs.TBPerSecond)), slope(r.Roofs.TensorTFLOPS))
	for _, peak := range []float64{r.Roofs.TFLOPS, r.Roofs.TensorTFLOPS} {
		g.Line(canvas.Accent, slope(peak), r.at(maxIntensity, peak))
	}
}

func (r Roofline) drawNamed(g widget.Graph) {
	for _, point := range r.Points {
		glyph := "●"
		if point.TFLOPS == 0 {
			glyph = "○"
		} else if point.Predicted {
			glyph = predictedMark
		}
		g.MarkApart(point.style(), glyph, r.place(point))
	}
	for _, point := range r.Points {
		name := point.Name
		if point.Current && point.TFLOPS > 0 {
			name += fmt.Sprintf(" %.3g", point.TFLOPS)
		}
		g.Label(r.place(point), point.style().Text(name))
	}
}

// drawLettered lists the points from the top down, as they stand.
func (r Roofline) drawLettered(g widget.Graph, table canvas.Canvas) {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	points := slices.Clone(r.Points[:min(len(r.Points), table.H, len(letters))])
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(r.place(b).Y, r.place(a).Y) })
	pitch := min(table.H/len(points), 2)
	for i, point := range points {
		letter, speed, row := (canvas.Warn | canvas.Bold).Text(letters[i:i+1]), " untimed", table.Row(i*pitch)
		if point.Current {
			letter.Style = point.style() | canvas.Reverse
		}
		if point.Predicted {
			speed = fmt.Sprintf(" %s%.1f", predictedMark, point.TFLOPS)
		} else if point.TFLOPS > 0 {
			speed = fmt.Sprintf(" %.1f", point.TFLOPS)
		}
		g.MarkApart(letter.Style, letter.Text, r.place(point))
		row.Sub(0, 0, row.Right(0, point.style().Text(speed)), 1).Fit(0, 0, letter, point.style().Text(" "+point.Name))
	}
}

func (r Roofline) place(point Point) widget.Point {
	peak := r.Roofs.TFLOPS
	if point.Tensor {
		peak = r.Roofs.TensorTFLOPS
	}
	return r.at(point.Intensity, cmp.Or(point.TFLOPS, min(peak, point.Intensity*r.Roofs.TBPerSecond)))
}

func (p Point) style() canvas.Style {
	if p.Current {
		return canvas.Good | canvas.Bold
	}
	return canvas.Plain
}
