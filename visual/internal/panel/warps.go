package panel

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/access"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// Warps draws the steps of a block's warps side by side, lined up at the
// barriers. It shows order, not time: between barriers warps run as they please.
type Warps struct {
	Trace   *access.Trace
	Columns [][]int // of each warp's steps, as Align gives them

	Warp, Step int                          // the current ones, within the trace
	Pick       func(warp, step int) tea.Cmd // may be nil
}

// Align gives each step of each warp a column, such that the warps' nth barriers share one.
func Align(warps []access.WarpTrace) [][]int {
	widths, first, last := map[int]int{}, 1<<62, 0 // steps before each barrier
	for _, warp := range warps {
		phase, steps := warp.Barriers, 0
		for i := range warp.Accesses {
			first, last = min(first, phase), max(last, phase)
			if steps++; warp.Accesses[i].Site.Op == access.Barrier {
				widths[phase] = max(widths[phase], steps)
				phase, steps = phase+1, 0
			}
		}
		widths[phase] = max(widths[phase], steps+1)
	}
	starts := map[int]int{}
	for phase := first; phase <= last; phase++ {
		starts[phase+1] = starts[phase] + widths[phase]
	}
	columns := make([][]int, len(warps))
	for w, warp := range warps {
		phase, column := warp.Barriers, starts[warp.Barriers]
		for i := range warp.Accesses {
			if warp.Accesses[i].Site.Op == access.Barrier {
				phase++
				column = starts[phase] - 1
			}
			columns[w] = append(columns[w], column)
			column++
		}
	}
	return columns
}

// StepGlyph is the mark of a step: full for global memory, hollow for shared.
func StepGlyph(a *access.Access) string {
	switch {
	case a.Site.Op == access.Barrier:
		return "┃"
	case a.Site.Op == access.Load && a.Space == ptx.Global:
		return "●"
	case a.Site.Op == access.Load:
		return "○"
	case a.Space == ptx.Global:
		return "▲"
	}
	return "△"
}

// Draw needs at least 3 rows. Warps that do not fit scroll into view.
func (w Warps) Draw(c canvas.Canvas) {
	const labelWidth = 5
	count := len(w.Trace.Warps)
	rows := min(count, c.H-2)
	first := max(min(w.Warp-rows/2, count-rows), 0)
	note := canvas.Muted.Text("the block's " + Plural(count, "warp"))
	if rows < count {
		note = canvas.Muted.Textf("%d–%d of the block's %d", first, first+rows-1, count)
	}
	body := widget.Section(c, "Warps", note)
	width, left := body.W-labelWidth, 0
	if rows < 1 || width < 4 {
		return
	}
	if columns := w.Columns[w.Warp]; w.Step < len(columns) {
		left = max(columns[w.Step]-width/4, 0) / (width / 2) * (width / 2)
	}
	for y := range rows {
		warp, row := first+y, body.Row(y)
		if warp == w.Warp {
			row.Text(0, 0, canvas.Accent|canvas.Bold, "▶")
		}
		row.Spans(2, 0, canvas.Muted.Textf("%2d", warp))
		w.drawSteps(row.From(labelWidth, 0), warp, left)
	}
	DrawKeys(body.Sub(0, 0, body.W, rows+1), Key(canvas.Plain, "●▲", "global load, store"), Key(canvas.Plain, "○△", "shared"),
		Key(canvas.Warn, "┃", "barrier"), Key(canvas.Faint, "─", "waiting"))
}

func (w Warps) drawSteps(c canvas.Canvas, warp, left int) {
	columns, accesses := w.Columns[warp], w.Trace.Warps[warp].Accesses
	from, _ := slices.BinarySearch(columns, left)
	if from < len(columns) {
		c.Sub(columns[0]-left, 0, columns[len(columns)-1]-columns[0], 1).Fill(canvas.Faint, "─")
	}
	for step := from; step < len(columns) && columns[step]-left < c.W; step++ {
		a, style := &accesses[step], canvas.Warn
		if a.Site.Op != access.Barrier {
			style = Colour(ArrayOf(w.Trace, a))
		}
		if warp == w.Warp && step == w.Step {
			style |= canvas.Reverse
		}
		c.Set(columns[step]-left, 0, style, StepGlyph(a))
	}
	if warp == w.Warp {
		c.Tint(canvas.Accent)
	}
	if w.Pick != nil {
		c.OnClick(func(x, _ int) tea.Cmd {
			step, _ := slices.BinarySearch(columns, left+x)
			return w.Pick(warp, step)
		})
	}
}

// ArrayOf finds the array of the first lane that reaches one.
func ArrayOf(trace *access.Trace, a *access.Access) *access.Array {
	if a.Site.Op != access.Barrier {
		for lane := range a.Mask.Lanes() {
			if array := trace.ArrayAt(a.Space, a.Addr[lane]); array != nil {
				return array
			}
		}
	}
	return nil
}
