package shell

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

const helpGap = 2

func (k Key) entry() canvas.Line {
	help := k.binding.Help()
	return canvas.Line{(canvas.Accent | canvas.Bold).Text(help.Key), canvas.Muted.Text(" " + help.Desc)}
}

// drawHelpLine lists the shell's own keys on the right, and on the left as many
// of the screen's as fit, in their order.
func drawHelpLine(c canvas.Canvas, keys, own []Key) {
	for _, k := range slices.Backward(own) {
		if !k.minor {
			x := c.W - k.entry().Width()
			drawEntry(c, x, k)
			c = c.Sub(0, 0, x-helpGap, 1)
		}
	}
	x := 0
	for _, k := range keys {
		if !k.minor && x+k.entry().Width() <= c.W {
			x = drawEntry(c, x, k) + helpGap
		}
	}
}

func drawEntry(c canvas.Canvas, x int, k Key) int {
	end := c.Spans(x, 0, k.entry()...)
	c.Sub(x, 0, end-x, 1).OnClick(func(column, _ int) tea.Cmd {
		if k.paired && column > 0 {
			return k.do(1)
		}
		return k.do(0)
	})
	return end
}

// drawOverlay lists every key over the screen, in two columns if one is too long.
func drawOverlay(c canvas.Canvas, keys []Key) {
	labelWidth, detailWidth := 0, 0
	for _, k := range keys {
		labelWidth = max(labelWidth, canvas.Width(k.binding.Help().Key))
		detailWidth = max(detailWidth, canvas.Width(k.detail))
	}
	columns := (len(keys)-1)/(c.H-4) + 1
	rows := arith.Ceil(len(keys), columns)
	inside := widget.Dialog(c, columns*(labelWidth+detailWidth+2*helpGap)-helpGap, rows, "Keys")
	for i, k := range keys {
		row := inside.Columns(columns, helpGap)[i/rows].Row(i % rows)
		row.Fit(0, 0, k.entry()[0])
		row.Fit(labelWidth+helpGap, 0, canvas.Plain.Text(k.detail))
	}
}
