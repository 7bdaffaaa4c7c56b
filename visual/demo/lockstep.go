package demo

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// lockstep follows the first warp of two kernels through the same product. A step
// is one iteration of the loop over k, and the last is the update of C.
var lockstep = topic{
	name: "lockstep", title: "Lockstep", plays: true, compose: composeLockstep,
	knobs: []knob{stepKnob()},
}

const (
	traceSide  = access.WarpSize
	traceSteps = traceSide + 1
)

func stepKnob() knob {
	k := knob{setting: step, name: "k", key: "k", stops: between(0, traceSide)}
	for iteration := range traceSide {
		k.labels = append(k.labels, strconv.Itoa(iteration))
	}
	k.labels = append(k.labels, "end")
	return k
}

var lockstepKernels = kernelPair{"naive", "coalesced"}

// warpTrace is the trace of one kernel's first warp.
type warpTrace struct {
	*target.Target
	mapping []string // the lines that give a thread its element
	origin  string
	steps   [traceSteps][2]panel.Request
}

func traceFirstWarp(ctx context.Context, m Machine, name string) (*warpTrace, error) {
	t := lookUp(name)
	trace, err := m.Trace(ctx, t, gemm.Cube(traceSide).Generic(), device.Window{Steps: 2 * traceSteps})
	if err != nil {
		return nil, err
	}
	w := &warpTrace{Target: t, origin: originWord(trace.Origin)}
	for line := range strings.Lines(t.Sources[0].Text) {
		if strings.Contains(line, "threadIdx") {
			w.mapping = append(w.mapping, strings.TrimSpace(line))
		}
	}
	// The compiler orders an iteration's loads as it likes, so they are paired by array.
	requests, accesses := map[string][]panel.Request{}, trace.Warps[0].Accesses
	for i := range accesses {
		r := panel.RequestOf(trace.Trace, &accesses[i])
		requests[r.Name()] = append(requests[r.Name()], r)
	}
	a, b, c := requests["A"], requests["B"], requests["C"]
	if len(a) != traceSide || len(b) != traceSide || len(c) != 2 {
		return nil, fmt.Errorf("%s does not load A and B once for each k", name)
	}
	for k := range traceSide {
		w.steps[k] = [2]panel.Request{a[k], b[k]}
	}
	w.steps[traceSide] = [2]panel.Request(c)
	return w, nil
}

// sectors is the running total after so many steps.
func (w *warpTrace) sectors(steps int) (total int) {
	for _, requests := range w.steps[:steps] {
		total += requests[0].Cost().Actual + requests[1].Cost().Actual
	}
	return total
}

func composeLockstep(l *runner, at setup) scene {
	first, second := l.traces.get(lockstepKernels[0]), l.traces.get(lockstepKernels[1])
	if !first.ready || !second.ready {
		wait := widget.Progress{Stage: "Recording a warp of each kernel"}.Draw
		if err := errors.Join(first.err, second.err); err != nil {
			wait = func(c canvas.Canvas) { widget.Notice(c, failure("Recording", err)...) }
		}
		return scene{views: []view{{draw: wait}}, quiz: view{draw: wait}}
	}
	steps := at.values[step] + 1
	pair := comparison{[2]*warpTrace{first.value, second.value}, steps, at, l.speeds(lockstepKernels)}
	line := first.value.Line(first.value.steps[steps-1][1].Site.Source)
	return scene{
		aside: source(strings.TrimSpace(line)),
		views: []view{{draw: func(c canvas.Canvas) { pair.draw(c, false) }}}, sentence: pair.sentence(), hasLanes: true,
		quiz: view{
			draw:     func(c canvas.Canvas) { pair.draw(c, true) },
			sentence: question("Both do the same arithmetic. Which moves fewer 32-byte sectors, and how many?"),
		},
	}
}

// comparison is both traces at one step.
type comparison struct {
	traces [2]*warpTrace
	steps  int
	at     setup
	speeds speeds
}

func (d comparison) sentence() canvas.Line {
	when := "At k = " + strconv.Itoa(d.steps-1)
	if d.steps == traceSteps {
		when = "To update C"
	}
	line := canvas.Line{canvas.Plain.Text(when)}
	for i, w := range d.traces {
		now := w.steps[d.steps-1]
		line = append(line, canvas.Plain.Textf("%s %s moves ", []string{",", " and"}[i], w.Name),
			(d.style(i)|canvas.Bold).Textf("%d + %d", now[0].Cost().Actual, now[1].Cost().Actual))
		if i == 0 {
			line = append(line, canvas.Plain.Text(" sectors"))
		}
	}
	ratio := float64(d.traces[0].sectors(d.steps)) / float64(d.traces[1].sectors(d.steps))
	return append(line, canvas.Plain.Text(". So far naive has moved "), canvas.Bold.Textf("%.1f× as many", ratio), canvas.Plain.Text("."))
}

func (d comparison) style(side int) canvas.Style {
	return panel.CostColour(d.traces[side].sectors(d.steps), d.traces[1-side].sectors(d.steps))
}

func (d comparison) draw(c canvas.Canvas, hidden bool) {
	gap, scale := min(c.H/24, 1), 1
	if c.H >= 40 && c.W >= 160 {
		scale = 2
	}
	sides, speeds := c.SplitBottom(speedRows, gap)
	for i, side := range sides.Columns(2, 2) {
		top, total := side.SplitBottom(digitRows(scale), gap)
		d.drawTrace(top, d.traces[i], hidden)
		d.drawTotal(total, i, scale, hidden)
	}
	if hidden {
		widget.Section(speeds, "Speed").Text(0, 0, canvas.Accent|canvas.Bold, "How much faster is it?")
	} else {
		d.speeds.draw(speeds)
	}
}

// drawTotal draws the running total, and a bar that ends at the larger kernel's last.
func (d comparison) drawTotal(c canvas.Canvas, side, scale int, hidden bool) {
	w, most := d.traces[side], max(d.traces[0].sectors(traceSteps), d.traces[1].sectors(traceSteps))
	text, style := strconv.Itoa(w.sectors(d.steps)), d.style(side)
	if hidden {
		text, style = hiddenText, canvas.Accent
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

func (d comparison) drawTrace(c canvas.Canvas, w *warpTrace, hidden bool) {
	const smallMatrices, largeMatrices, minSectors = 10, 18, 7
	c = drawMapping(c, w)
	now := w.steps[d.steps-1]
	for i := range now {
		now[i].Lane, now[i].PickLane, now[i].Remark = d.at.lane, d.at.pickLane, "· "+now[i].Site.Op.String()+" "+now[i].Name()
	}
	rows := smallMatrices
	if c.H >= largeMatrices+minSectors && c.W >= 2*(traceSide+1) {
		rows = largeMatrices
	}
	matrices, rest := c.SplitTop(rows, 0)
	shown := now[:]
	if c.W >= 3*(rows-2)*2+2 { // there is room for C as well
		shown = []panel.Request{w.steps[min(d.steps, traceSide)-1][0], w.steps[min(d.steps, traceSide)-1][1], w.steps[traceSide][1]}
	}
	for i, column := range matrices.Columns(len(shown), 1) {
		d.drawMatrix(column, w, shown[i].Array, hidden)
	}
	if rest.H >= minSectors {
		top, bottom := rest.SplitBottom(min(rest.H/3, 4), min(rest.H/9, 1))
		if d.steps == traceSteps {
			top, bottom = rest.SplitTop(rest.H/2, 0)
		}
		for i, part := range []canvas.Canvas{top, bottom} {
			if hidden {
				widget.Section(part, "Sectors "+now[i].Remark, (canvas.Accent | canvas.Bold).Text(hiddenText))
			} else {
				now[i].DrawSectors(part)
			}
		}
	}
}

// drawMapping names the kernel over the lines in which the two differ, and returns the room below.
func drawMapping(c canvas.Canvas, w *warpTrace) canvas.Canvas {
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
func (d comparison) drawMatrix(c canvas.Canvas, w *warpTrace, array *access.Array, hidden bool) {
	var layers []panel.Layer
	var cost bar
	for n, requests := range w.steps {
		for _, r := range requests {
			switch r.Lane = d.at.lane; {
			case r.Array != array:
			case n == d.steps-1:
				layers, cost = append(layers, marks(r, traceSide)...), costBar(r)
			case n < d.steps || n == traceSide:
				layers = append(layers, panel.Layer{Mark: panel.BlockTile, Areas: elements(r, access.AllLanes, traceSide)})
			}
		}
	}
	panel.Matrix{Title: array.Name, Colour: panel.Colour(array), Rows: traceSide, Columns: traceSide, Layers: layers}.Draw(c)
	c.Row(c.H-1).Fill(canvas.Plain, " ") // the whole matrix is always in view, so it needs no scale
	if cost.value > 0 && !hidden {
		c.Text(2, 0, cost.style|canvas.Bold, panel.Plural(int(cost.value), "sector")+" ")
	}
}
