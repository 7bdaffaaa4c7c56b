package picture

import (
	"fmt"
	"math"

	"warpstep/kernels/hetero"
	"warpstep/lessons"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

const (
	gpuColour = canvas.Good
	cpuColour = canvas.MatrixA
	// sideWidth is that of the labels before the two sides' bars.
	sideWidth = 5
)

// drawSplit draws C's columns: the GPU's solid, and the CPU's shaded.
func drawSplit(c canvas.Canvas, gpuShare float64) {
	put(c, 0, (c.H-1)/2, canvas.Bold.Text("C"))
	c = c.From(sideWidth, 0)
	gpu, cpu := c.SplitLeft(int(math.Round(gpuShare*float64(c.W))), 0)
	fillBox(gpu, gpuColour, fmt.Sprintf("GPU %.3g%%", 100*gpuShare))
	fill(cpu, cpuColour, "░", (cpuColour|canvas.Bold).Textf(" CPU %.3g%% ", 100-100*gpuShare))
}

// drawColumns is the ideal, in which both sides finish together.
func (s scene) drawColumns(c canvas.Canvas) {
	ratios := []float64{3, 9, 30, 1}
	q := ratios[s.position(len(ratios))]
	c = caption(c, canvas.Muted.Text("With "), canvas.Bold.Textf("Q = %g", q), canvas.Muted.Textf(", the GPU takes %g of every %g columns.", q, q+1))
	matrix, rest := c.SplitTop(min(c.H-7, 16), 1)
	drawSplit(matrix, q/(q+1))
	for i, part := range []struct {
		title    string
		gpu, cpu float64 // as shares of the GPU's time alone
	}{{"Time, with the GPU alone", 1, 0}, {fmt.Sprintf("Time, together: %.3g times as fast", (q+1)/q), q / (q + 1), q / (q + 1)}} {
		body := widget.Section(rest.From(0, i*pitch(rest, 2, 4)), part.title)
		put(body, 0, 0, gpuColour.Text("GPU"))
		put(body, 0, 1, cpuColour.Text("CPU"))
		body.Sub(sideWidth, 0, int(part.gpu*float64(body.W-sideWidth)), 1).Fill(gpuColour, "▇")
		body.Sub(sideWidth, 1, int(part.cpu*float64(body.W-sideWidth)), 1).Fill(cpuColour, "░")
	}
}

// drawSides is the order of the two sides' work, not its times.
func (scene) drawSides(c canvas.Canvas) {
	body := widget.Section(c, "What each side does, from left to right", canvas.Muted.Text("not to scale")).From(0, 1)
	thick := 3 + 2*min(body.H/20, 1)
	put(body, 0, thick/2, gpuColour.Text("GPU"))
	put(body, 0, thick+3+thick/2, cpuColour.Text("CPU"))
	body = body.From(sideWidth, 0)
	steps := body.Sub(0, 0, body.W, thick).Columns(4, 1)
	for i, label := range []string{"copy A in", "copy its B, C in", "kernel", "copy its C back"} {
		fillBox(steps[i], []canvas.Style{canvas.MatrixB, canvas.MatrixB, gpuColour, canvas.MatrixB}[i], label)
	}
	fixed, growing := body.Row(thick).SplitLeft(steps[0].W, 1)
	drawBrace(fixed, " any share ")
	drawBrace(growing, " these grow with its share ")
	fillBox(body.Sub(0, thick+3, body.W, thick), cpuColour, "its columns, with no copy")
}

// drawCurves plots each side's time against the GPU's share, from a share on.
func drawCurves(c canvas.Canvas, r *hetero.Sharing, from, cursor float64) {
	g, longest := widget.NewGraph(c, axisLabelWidth), 0.0
	for _, split := range r.Sweep {
		if split.GPUShare >= from {
			longest = max(longest, split.Milliseconds, split.Predicted.CPUMilliseconds, split.Predicted.GPUMilliseconds)
		}
	}
	at := func(share, ms float64) widget.Point {
		return widget.Point{X: (share - from) / (1 - from), Y: ms / longest}
	}
	g.VerticalLine(canvas.Accent, at(cursor, 0).X)
	for i, b := range r.Sweep[1:] {
		a := r.Sweep[i]
		g.Line(cpuColour, at(a.GPUShare, a.Predicted.CPUMilliseconds), at(b.GPUShare, b.Predicted.CPUMilliseconds))
		g.Line(gpuColour, at(a.GPUShare, a.Predicted.GPUMilliseconds), at(b.GPUShare, b.Predicted.GPUMilliseconds))
	}
	for _, split := range r.Sweep {
		g.Mark(cpuColour|canvas.Bold, "○", at(split.GPUShare, split.Measured.CPUMilliseconds))
		g.Mark(gpuColour|canvas.Bold, "●", at(split.GPUShare, split.Measured.GPUMilliseconds))
	}
	decimals := 0
	if longest < 10 {
		decimals = 1
	}
	for _, share := range []float64{0, 0.5, 1} {
		g.LabelY(share, fmt.Sprintf("%.*f ms", decimals, share*longest))
		g.LabelX(share, fmt.Sprintf("%.0f%%", 100*(from+share*(1-from))))
	}
}

var curvesKey = []canvas.Line{
	{cpuColour.Text("○ CPU"), canvas.Muted.Text("  "), gpuColour.Text("● GPU"), canvas.Muted.Text("  timed")},
	{canvas.Plain.Text("⠒⠒"), canvas.Muted.Text(" predicted")},
}

// drawCrossing looks closely at where the curves cross, which is often near the right edge.
func (s scene) drawCrossing(c canvas.Canvas) {
	r := s.Study.Sharings[1-s.position(2)]
	body := s.section(c, "Time against the GPU's share, with "+r.Kernel)
	area, key := withKey(body)
	from := min(max(math.Floor(10-25*(1-min(r.Best.GPUShare, r.Predicted.GPUShare)))/10, 0), 0.8)
	drawCurves(area, r, from, r.Predicted.GPUShare)
	table := widget.Table{-11, 6, 7}
	row := func(name string, share float64, time string) canvas.Line {
		return table.Row(canvas.Plain.Text(name), canvas.Bold.Textf("%.1f%%", 100*share), canvas.Bold.Text(time))
	}
	widget.Lines(key, append(curvesKey[:2:2],
		canvas.Line{canvas.Accent.Text("│"), canvas.Muted.Text("  predicted crossing")}, nil,
		table.Texts(canvas.Muted, "", "share", "ms"),
		row("Q/(Q+1)", r.RatioShare, ""),
		row("predicted", r.Predicted.GPUShare, lessons.Number(r.Predicted.Milliseconds)),
		row("best", r.Best.GPUShare, lessons.Number(r.Best.Milliseconds)),
		row("GPU alone", 1, lessons.Number(r.GPUAlone.Milliseconds)),
	))
}

func (s scene) drawFastCrossing(c canvas.Canvas) {
	s.knobSteps++
	s.drawCrossing(c)
}

// drawShares steps through the slow kernel's sweep, and then the fast one's.
func (s scene) drawShares(c canvas.Canvas) {
	r, fast := s.Study.Sharings[1], s.Study.Sharings[0]
	step := s.position(len(r.Sweep) + len(fast.Sweep))
	if step >= len(r.Sweep) {
		r, step = fast, step-len(r.Sweep)
	}
	split := r.Sweep[step]
	body := s.section(c, fmt.Sprintf("Share %d of %d, with %s", step+1, len(r.Sweep), r.Kernel))
	matrix, body := body.SplitTop(max(body.H/7, 1), 1)
	drawSplit(matrix, split.GPUShare)
	sides, longest := split.Measured, max(r.Sweep[0].Milliseconds, r.GPUAlone.Milliseconds, split.Milliseconds)
	for y, side := range []struct {
		name, glyph string
		colour      canvas.Style
		ms          float64
	}{{"GPU", "▇", gpuColour, sides.GPUMilliseconds}, {"CPU", "░", cpuColour, sides.CPUMilliseconds}} {
		length := int(math.Ceil(side.ms / longest * float64(body.W-sideWidth-12)))
		put(body, 0, y, side.colour.Text(side.name))
		body.Sub(sideWidth, y, length, 1).Fill(side.colour, side.glyph)
		put(body, sideWidth+length+1, y, canvas.Bold.Text(milliseconds(side.ms)))
	}
	body = body.From(0, 3)
	area, key := withKey(body)
	drawCurves(area, r, 0, split.GPUShare)
	widget.Lines(key, append(append(curvesKey[:2:2], nil), canvas.Wrap(key.W, describeSplit(r, split)...)...))
}

func describeSplit(r *hetero.Sharing, split hetero.Split) canvas.Line {
	idle, wait := "GPU", split.Measured.CPUMilliseconds-split.Measured.GPUMilliseconds
	if wait < 0 {
		idle = "CPU"
	}
	line := canvas.Line{canvas.Bold.Text(milliseconds(split.Milliseconds)), canvas.Plain.Textf(" in all. The %s is idle for %s.", idle, milliseconds(math.Abs(wait)))}
	if split == r.Predicted {
		line = append(line, (canvas.Accent | canvas.Bold).Text("\nThe predicted share."))
	}
	if split == r.Best {
		line = append(line, (canvas.Good | canvas.Bold).Text("\n✓ The fastest share."))
	}
	return line
}
