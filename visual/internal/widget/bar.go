package widget

import (
	"cmp"
	"math"

	"warpstep/visual/internal/canvas"
)

var heights = [...]string{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}

// parts is a share from 0 to 1 of a whole, rounded. Only nothing rounds to nothing.
func parts(share float64, whole int) int {
	if share > 0 {
		return max(1, int(math.Round(min(share, 1)*float64(whole))))
	}
	return 0
}

// Bar fills a share of the canvas, and returns the column after it. It leaves a gap above itself, so that those in a list stand apart.
func Bar(c canvas.Canvas, style canvas.Style, share float64) int {
	end := parts(share, c.W)
	c.Sub(0, 0, end, c.H).Fill(style, "█")
	c.Sub(0, 0, end, 1).Fill(style, "▇")
	return end
}

// Meter is a thin Bar on a track that shows the whole.
func Meter(c canvas.Canvas, style canvas.Style, share float64) {
	c.Row(0).Fill(canvas.Faint, "─")
	c.Sub(0, 0, parts(share, c.W), 1).Fill(style, "━")
}

// Spark is a bar one cell wide, whose height is the share.
func Spark(share float64) string { return heights[max(parts(share, len(heights)), 1)-1] }

// Scrollbar marks, in the canvas's last column, which of the total rows are
// shown. It draws nothing if all are.
func Scrollbar(c canvas.Canvas, first, total int) {
	if total > c.H && c.H > 0 {
		length := max(1, c.H*c.H/total)
		c.Sub(c.W-1, 0, 1, c.H).Fill(canvas.Faint, "│")
		c.Sub(c.W-1, first*(c.H-length)/(total-c.H), 1, length).Fill(canvas.Muted, "┃")
	}
}

// Progress is how far slow work has come. Total is 0 when that is not known.
type Progress struct {
	Stage       string
	Done, Total int
}

// Draw puts the stage, and a meter under it, in the middle of the canvas.
func (p Progress) Draw(c canvas.Canvas) {
	const meterWidth = 40
	y := max(c.H-2, 0) / 2
	if c.H > 0 {
		c.Centre(y, canvas.Line{canvas.Plain.Text(cmp.Or(p.Stage, "Starting") + "…")}.Shortened(c.W)...)
	}
	if p.Total > 0 && c.H > 1 {
		width := min(meterWidth, c.W-10)
		meter := c.From((c.W-width)/2, y+1)
		Meter(meter.Sub(0, 0, width, 1), canvas.Accent, float64(p.Done)/float64(p.Total))
		meter.Fit(width+1, 0, canvas.Muted.Textf("%d%%", 100*p.Done/p.Total))
	}
}
