package picture

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"warpstep/lessons"
	"warpstep/sim/access"
	"warpstep/sim/finding"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// DrawTraffic is the whole launch's requests by array, with the kernels side by side. It needs no traces.
func DrawTraffic(c canvas.Canvas, facts *lessons.Facts) {
	const labelWidth = 13
	origin := facts.Now.Counts.Origin
	origin.Card = widget.ShortCard(origin.Card)
	c = caption(c, canvas.Muted.Textf("The launch at %s, %s.", widget.Size(facts.Size.Generic()), origin))
	kernels := facts.Each()
	global, shared := trafficOf(kernels, "global", "sectors"), trafficOf(kernels, "shared", "wavefronts")
	if slices.ContainsFunc(kernels, func(e *lessons.KernelRun) bool { return tmaSectors(e) > 0 }) {
		global.rows = append(global.rows, tmaRow)
	}
	if len(global.rows)+len(shared.rows)+3 > c.H {
		shared.rows = slices.DeleteFunc(shared.rows, func(row trafficRow) bool { return row.op != access.Load.String() })
	}
	gap := min(max(c.H-len(global.rows)-len(shared.rows)-3, 0), 1)
	for i, column := range c.From(labelWidth, 0).Columns(len(kernels), 2) {
		widget.Section(column, kernels[i].Target.Name)
	}
	c = c.From(0, 1)
	for _, memory := range []traffic{global, shared} {
		if len(memory.rows) == 0 {
			continue
		}
		labels, columns := c.SplitLeft(labelWidth-1, 1)
		put(labels, 0, 0, canvas.Muted.Text(memory.space))
		for y, row := range memory.rows {
			put(labels, 0, y+1, canvas.Plain.Text(row.op+" "+row.array))
		}
		for i, column := range columns.Columns(len(kernels), 2) {
			memory.draw(column, kernels[i], max(global.most, shared.most))
		}
		c = c.From(0, 1+len(memory.rows)+gap)
	}
}

func (s scene) drawTraffic(c canvas.Canvas) { DrawTraffic(c, s.Facts) }

// traffic is what any of some kernels does in one memory.
type traffic struct {
	space, unit string
	rows        []trafficRow
	most        int64 // the cost that fills a bar
}

// trafficRow is one operation on one array.
type trafficRow struct{ op, array string }

// tmaRow has the TMA's copies, which are no warp's requests.
var tmaRow = trafficRow{"TMA", "copies"}

func tmaSectors(e *lessons.KernelRun) int64 {
	if e.Counts.Work == nil {
		return 0
	}
	return e.Counts.Work.TMABytes / access.SectorBytes
}

func trafficOf(kernels []*lessons.KernelRun, space, unit string) traffic {
	t := traffic{space: space, unit: unit}
	for _, e := range slices.Backward(kernels) {
		for _, total := range e.Counts.Arrays {
			if total.Space != space {
				continue
			}
			if row := (trafficRow{total.Op, total.Array}); !slices.Contains(t.rows, row) {
				t.rows = append(t.rows, row)
			}
			t.most = max(t.most, total.Cost)
		}
	}
	return t
}

// draw fills one kernel's column, with cells that suit the largest count. Each cost has a bar if there is room.
func (t traffic) draw(c canvas.Canvas, e *lessons.KernelRun, largest int64) {
	const eachWidth, minBar = 6, 6
	width := min((c.W-eachWidth)/2, max(len(finding.Count(largest)), len("wavefronts"))+2)
	table := widget.Table{width, width, eachWidth}
	put(c, 0, 0, table.Texts(canvas.Muted, "requests", t.unit, "each")...)
	for y, row := range t.rows {
		line := c.Row(y + 1)
		switch total := lessons.Total(e.Counts, row.op, row.array); {
		case row == tmaRow && tmaSectors(e) > 0:
			put(line, 0, 0, table.Texts(canvas.Plain, "simulated", fitCount(tmaSectors(e), width))...)
		case total.Requests == 0:
			put(line, 0, 0, table.Texts(canvas.Faint, "–", "")...)
		default:
			style := panel.CostColour(total.Cost, total.Ideal)
			end := put(line, 0, 0, table.Row(canvas.Plain.Text(fitCount(total.Requests, width)), canvas.Plain.Text(fitCount(total.Cost, width)),
				(style|canvas.Bold).Text(lessons.Number(float64(total.Cost)/float64(total.Requests))))...)
			if bar := line.From(end+2, 0); bar.W >= minBar {
				widget.Meter(bar, style, float64(total.Cost)/float64(t.most))
			}
		}
	}
}

// fitCount writes a count in full if that leaves a space before it, and otherwise as in "68.7 G".
func fitCount(count int64, width int) string {
	if text := finding.Count(count); len(text) < width {
		return text
	}
	value, prefix := humanize.ComputeSI(float64(count))
	return fmt.Sprintf("%.1f %s", value, prefix)
}
