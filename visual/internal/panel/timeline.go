package panel

import (
	"fmt"
	"image"
	"slices"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/finding"
	"warpstep/sim/prediction"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// Timeline draws what the warps of one SM do, cycle by cycle. They are grouped under their
// scheduler, whose own row has a gap only where none of them issues: that latency is not hidden.
type Timeline struct {
	*prediction.Timeline
	Scroll *image.Point // the first column and row in view, which Draw keeps within bounds
}

var stateMarks = [prediction.States]struct {
	style          canvas.Style
	glyph, meaning string
}{
	prediction.Idle:           {canvas.Plain, " ", ""},
	prediction.Issuing:        {canvas.Good, "▇", "issuing; stalled on:"},
	prediction.WaitsForUnit:   {canvas.Bad, "x", "busy unit"},
	prediction.WaitsForMath:   {canvas.MatrixC, "+", "math"},
	prediction.WaitsForShared: {canvas.MatrixA, "~", "shared"},
	prediction.WaitsForGlobal: {canvas.Muted, "·", "global"},
	prediction.AtBarrier:      {canvas.Warn, "┃", "barrier"},
}

// timelineChrome is the rows of the heading, the axis and the legend.
const timelineChrome = 3

// Rows is the height that shows every warp.
func (t Timeline) Rows() int { return timelineChrome + len(t.Warps) + min(t.Schedulers, len(t.Warps)) }

// Draw needs at least 5 rows.
func (t Timeline) Draw(c canvas.Canvas) {
	const labelWidth, tickColumns = 12, 16
	body := widget.Section(c, "Warp timeline", canvas.Muted.Textf("predicted · one SM, %s · a column is %s", Plural(len(t.Warps), "warp"), Plural(t.CyclesPerColumn, "cycle")))
	total := t.Rows() - timelineChrome
	rows, width := min(total, c.H-timelineChrome), body.W-labelWidth-2
	if rows < 2 || width < tickColumns {
		return
	}
	columns := len(t.Warps[0])
	t.Scroll.X, t.Scroll.Y = max(0, min(t.Scroll.X, columns-width)), max(0, min(t.Scroll.Y, total-rows))
	first, end := t.Scroll.X, min(t.Scroll.X+width, columns)

	grid, y := body.Sub(0, 0, body.W, rows), -t.Scroll.Y
	draw := func(label canvas.Span, state func(column int) prediction.State) {
		if y >= 0 && y < rows {
			grid.Fit(0, y, label)
			for column := first; column < end; column++ {
				mark := stateMarks[state(column)]
				grid.Set(labelWidth+column-first, y, mark.style, mark.glyph)
			}
		}
		y++
	}
	for scheduler := range min(t.Schedulers, len(t.Warps)) {
		var served [][]prediction.State
		for warp := scheduler; warp < len(t.Warps); warp += t.Schedulers {
			served = append(served, t.Warps[warp])
		}
		grid.Row(y).Tint(canvas.Good)
		draw(canvas.Bold.Textf("scheduler %d", scheduler), func(column int) prediction.State {
			if slices.ContainsFunc(served, func(states []prediction.State) bool { return states[column] == prediction.Issuing }) {
				return prediction.Issuing
			}
			return prediction.Idle
		})
		for i, states := range served {
			draw(canvas.Muted.Textf("    warp %2d", scheduler+i*t.Schedulers), func(column int) prediction.State { return states[column] })
		}
	}
	widget.Scrollbar(grid, t.Scroll.Y, total)
	grid.OnWheel(func(delta int) tea.Cmd { t.Scroll.Y += delta; return nil })

	body.Fit(0, rows, canvas.Muted.Text("      cycle"))
	for column := first; column < end; column++ {
		if tick := fmt.Sprint("╵", finding.Count(column*t.CyclesPerColumn)); column%tickColumns == 0 && column+canvas.Width(tick) <= end {
			body.Fit(labelWidth+column-first, rows, canvas.Muted.Text(tick))
		}
	}
	var keys []canvas.Line
	for _, mark := range stateMarks[prediction.Issuing:] {
		keys = append(keys, Key(mark.style, mark.glyph, mark.meaning))
	}
	DrawKeys(body.Sub(0, 0, body.W, rows+2), keys...)
}
