package demo

import (
	"strconv"
	"strings"

	"warpstep/sim/access"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// duet is both walks at one step.
type duet struct {
	walks  [2]*walk
	steps  int
	at     setup
	speeds speeds
}

func (d duet) sentence() canvas.Line {
	when := "At k = " + strconv.Itoa(d.steps-1)
	if d.steps == walkSteps {
		when = "To update C"
	}
	line := canvas.Line{canvas.Plain.Text(when)}
	for i, w := range d.walks {
		now := w.steps[d.steps-1]
		line = append(line, canvas.Plain.Textf("%s %s moves ", []string{",", " and"}[i], w.Name),
			(d.style(i)|canvas.Bold).Textf("%d + %d", now[0].Cost().Actual, now[1].Cost().Actual))
		if i == 0 {
			line = append(line, canvas.Plain.Text(" sectors"))
		}
	}
	ratio := float64(d.walks[0].sectors(d.steps)) / float64(d.walks[1].sectors(d.steps))
	return append(line, canvas.Plain.Text(". So far naive has moved "), canvas.Bold.Textf("%.1f× as many", ratio), canvas.Plain.Text("."))
}

func (d duet) style(side int) canvas.Style {
	return panel.Grade(float64(d.walks[side].sectors(d.steps)), float64(d.walks[1-side].sectors(d.steps)))
}

func (d duet) draw(c canvas.Canvas, hidden bool) {
	gap, scale := min(c.H/24, 1), 1
	if c.H >= 40 && c.W >= 160 {
		scale = 2
	}
	sides, speeds := c.SplitBottom(speedRows, gap)
	for i, side := range sides.Columns(2, 2) {
		top, total := side.SplitBottom(digitRows(scale), gap)
		d.drawWalk(top, d.walks[i], hidden)
		d.drawTotal(total, i, scale, hidden)
	}
	if hidden {
		widget.Section(speeds, "Speed").Text(0, 0, canvas.Accent|canvas.Bold, "How much faster is it?")
	} else {
		d.speeds.draw(speeds)
	}
}

// drawTotal draws the running total, and a bar that ends at the larger kernel's last.
func (d duet) drawTotal(c canvas.Canvas, side, scale int, hidden bool) {
	w, most := d.walks[side], max(d.walks[0].sectors(walkSteps), d.walks[1].sectors(walkSteps))
	text, style := strconv.Itoa(w.sectors(d.steps)), d.style(side)
	if hidden {
		text, style = secret, canvas.Accent
	}
	digits, rest := c.SplitLeft(digitsWidth(strconv.Itoa(most), scale), 2)
	drawDigits(digits.From(digits.W-digitsWidth(text, scale), 0), text, style, scale)
	rest = rest.From(0, rest.H/2-2)
	rest.Fit(0, 0, canvas.Bold.Text("sectors moved"))
	rest.Fit(0, 1, canvas.Muted.Text(w.origin))
	if !hidden {
		widget.Meter(rest.Row(2), style, float64(w.sectors(d.steps))/float64(most))
	}
}

func (d duet) drawWalk(c canvas.Canvas, w *walk, hidden bool) {
	const smallMatrices, largeMatrices, leastSectors = 10, 18, 7
	c = drawMapping(c, w)
	now := w.steps[d.steps-1]
	for i := range now {
		now[i].Lane, now[i].PickLane, now[i].Remark = d.at.lane, d.at.pickLane, "· "+now[i].Site.Op.String()+" "+now[i].Name()
	}
	rows := smallMatrices
	if c.H >= largeMatrices+leastSectors && c.W >= 2*(walkSide+1) {
		rows = largeMatrices
	}
	matrices, rest := c.SplitTop(rows, 0)
	shown := now[:]
	if c.W >= 3*(rows-2)*2+2 { // there is room for C as well
		shown = []panel.Request{w.steps[min(d.steps, walkSide)-1][0], w.steps[min(d.steps, walkSide)-1][1], w.steps[walkSide][1]}
	}
	for i, column := range matrices.Columns(len(shown), 1) {
		d.drawMatrix(column, w, shown[i].Array, hidden)
	}
	if rest.H >= leastSectors {
		top, bottom := rest.SplitBottom(min(rest.H/3, 4), min(rest.H/9, 1))
		if d.steps == walkSteps {
			top, bottom = rest.SplitTop(rest.H/2, 0)
		}
		for i, part := range []canvas.Canvas{top, bottom} {
			if hidden {
				widget.Section(part, "Sectors "+now[i].Remark, (canvas.Accent | canvas.Bold).Text(secret))
			} else {
				now[i].DrawSectors(part)
			}
		}
	}
}

// drawMapping names the kernel over the lines in which the two differ, and returns the room below.
func drawMapping(c canvas.Canvas, w *walk) canvas.Canvas {
	const lanes = "threadIdx.x"
	c.Row(0).Fill(canvas.Muted|canvas.Reverse, " ")
	c.Text(1, 0, canvas.Muted|canvas.Reverse|canvas.Bold, w.Name)
	rows := 1
	for _, line := range w.mapping {
		before, after, found := strings.Cut(line, lanes)
		switch {
		case c.H >= 20 && len(line) <= c.W && found:
			c.Spans(0, rows, source(before, lanes, after)...)
			rows++
		case c.H >= 20 && len(line) <= c.W:
			c.Text(0, rows, canvas.Muted, line)
			rows++
		case found:
			c.Right(0, (canvas.Muted|canvas.Reverse).Textf("%s from %s ", strings.Fields(line)[1], lanes))
		}
	}
	return c.From(0, rows+min(c.H/20, 1))
}

// drawMatrix shows what the warp touches of an array now, and in a paler shade
// what it has touched or will write.
func (d duet) drawMatrix(c canvas.Canvas, w *walk, array *access.Array, hidden bool) {
	var layers []panel.Layer
	var cost bar
	for n, requests := range w.steps {
		for _, r := range requests {
			switch r.Lane = d.at.lane; {
			case r.Array != array:
			case n == d.steps-1:
				layers, cost = append(layers, marks(r, walkSide)...), costBar(r)
			case n < d.steps || n == walkSide:
				layers = append(layers, panel.Layer{Mark: panel.BlockTile, Areas: elements(r, access.AllLanes, walkSide)})
			}
		}
	}
	panel.Matrix{Title: array.Name, Ink: panel.Ink(array), Rows: walkSide, Columns: walkSide, Layers: layers}.Draw(c)
	c.Row(c.H-1).Fill(canvas.Plain, " ") // the whole matrix is always in view, so it needs no scale
	if cost.value > 0 && !hidden {
		c.Text(2, 0, cost.style|canvas.Bold, panel.Plural(int(cost.value), "sector")+" ")
	}
}
