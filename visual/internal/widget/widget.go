// Package widget draws the small parts that all screens share.
package widget

import (
	"cmp"
	"math"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"warpstep/visual/internal/canvas"
)

// Tabs is a row of names, of which one is current.
type Tabs struct {
	Names   []string
	Current int
	Pick    func(index int) tea.Cmd // what a click does; may be nil
}

// Width is the columns that Draw takes.
func (t Tabs) Width() int {
	width := 0
	for _, name := range t.Names {
		width += canvas.Width(name) + 2
	}
	return width
}

// Draw draws the tabs from the canvas's origin.
func (t Tabs) Draw(c canvas.Canvas) {
	x := 0
	for i, name := range t.Names {
		tab := canvas.Muted.Text(" " + name + " ")
		if i == t.Current {
			tab = (canvas.Accent | canvas.Bold).Text("[" + name + "]")
		}
		end := c.Spans(x, 0, tab)
		if t.Pick != nil {
			c.Sub(x, 0, end-x, 1).OnClick(func(int, int) tea.Cmd { return t.Pick(i) })
		}
		x = end
	}
}

// TitleBar draws a screen's first row. If room is short the card's name gives way, and then the title.
func TitleBar(c canvas.Canvas, title string, tabs Tabs, origin Origin) {
	const minTitle = 12
	bar := c.Row(0).Inset(1, 0)
	if _, brief, found := strings.Cut(origin.Label, " · "); found && canvas.Width(title+origin.Span().Text)+tabs.Width()+2 > bar.W {
		origin.Label = brief
	}
	right := bar.Right(0, canvas.Line{origin.Span()}.Shortened(bar.W-tabs.Width()-minTitle)...)
	end := bar.Sub(0, 0, right-tabs.Width()-2, 1).Fit(0, 0, canvas.Bold.Text(title))
	tabs.Draw(bar.From(min(end+3, right-tabs.Width()-1), 0))
	c.Row(0).Tint(canvas.Muted)
}

// Section draws a panel's heading, a rule with a title and a note on the right,
// and returns the canvas below it. A note that does not fit is left out.
func Section(c canvas.Canvas, title string, note ...canvas.Span) canvas.Canvas {
	left, right := c.Fit(0, 0, canvas.Bold.Text(title))+1, c.W
	if width := canvas.Line(note).Width(); width > 0 && left+width <= c.W {
		right = c.Right(0, note...) - 1
	}
	c.Sub(left, 0, right-left, 1).Fill(canvas.Faint, "─")
	return c.From(0, 1)
}

// Dialog clears a framed box in the middle of the canvas, and returns its inside,
// which has the given size if there is room.
func Dialog(c canvas.Canvas, width, height int, title string) canvas.Canvas {
	width, height = min(width+4, c.W), min(height+2, c.H)
	box := c.Sub((c.W-width)/2, (c.H-height)/2, width, height)
	c.Sub((c.W-width)/2-1, (c.H-height)/2, width+2, height).Fill(canvas.Plain, " ")
	Box(box, canvas.Accent)
	box.Inset(2, 0).Fit(0, 0, canvas.Bold.Text(" "+title+" "))
	return box.Inset(2, 1)
}

// Box draws a line around the canvas's edge.
func Box(c canvas.Canvas, style canvas.Style) {
	right, bottom := c.W-1, c.H-1
	c.Row(0).Fill(style, "─")
	c.Row(bottom).Fill(style, "─")
	c.Sub(0, 0, 1, c.H).Fill(style, "│")
	c.Sub(right, 0, 1, c.H).Fill(style, "│")
	c.Set(0, 0, style, "┌")
	c.Set(right, 0, style, "┐")
	c.Set(0, bottom, style, "└")
	c.Set(right, bottom, style, "┘")
}

// Notice puts wrapped text in the middle of the canvas, and as much of it as fits.
func Notice(c canvas.Canvas, spans ...canvas.Span) {
	lines := canvas.Wrap(min(c.W, 100), spans...)
	width := 0
	for _, line := range lines {
		width = max(width, line.Width())
	}
	Lines(c.From((c.W-width)/2, max(c.H-len(lines), 0)/2), lines)
}

// Lines draws lines from the top. If some do not fit, the last one shown ends in ….
func Lines(c canvas.Canvas, lines []canvas.Line) {
	for y, line := range lines[:min(len(lines), c.H)] {
		if y == c.H-1 && len(lines) > c.H {
			line = append(line[:len(line):len(line)], canvas.Muted.Text(" …"))
		}
		c.Fit(0, y, line...)
	}
}

// FirstThatFits draws, in the canvas's first row, the first of the texts for which there is room.
func FirstThatFits(c canvas.Canvas, style canvas.Style, texts ...string) {
	if i := slices.IndexFunc(texts, func(text string) bool { return canvas.Width(text) <= c.W }); i >= 0 && c.H > 0 {
		c.Text(0, 0, style, texts[i])
	}
}

// List draws as many of a list's items as fit, a row to each, around the current one, which it marks.
// An item leaves its first two columns for that. pick may be nil.
func List(c canvas.Canvas, count, current int, draw func(row canvas.Canvas, index int), pick func(index int) tea.Cmd) {
	first := max(min(current-c.H/3, count-c.H), 0)
	for y := range min(c.H, count) {
		draw(c.Row(y), first+y)
	}
	if row := c.Row(current - first); current < count {
		row.Set(0, 0, canvas.Accent|canvas.Bold, "▶")
		row.Tint(canvas.Accent)
	}
	if pick != nil {
		c.OnClick(func(_, y int) tea.Cmd { return pick(first + y) })
	}
}

// Table holds the width of each column. As in fmt, a negative width aligns left.
type Table []int

// Row pads each cell to its column, by display width. A long name on the left is
// shortened, but a number on the right never is.
func (t Table) Row(cells ...canvas.Span) (row canvas.Line) {
	for i, cell := range cells {
		padding := cell.Style.Text(strings.Repeat(" ", max(max(t[i], -t[i])-canvas.Width(cell.Text), 0)))
		if t[i] < 0 {
			row = append(row, canvas.Line{cell, padding}.Shortened(-t[i])...)
		} else {
			row = append(row, padding, cell)
		}
	}
	return row
}

// Texts is Row for cells in one style.
func (t Table) Texts(style canvas.Style, texts ...string) canvas.Line {
	cells := make([]canvas.Span, len(texts))
	for i, text := range texts {
		cells[i] = style.Text(text)
	}
	return t.Row(cells...)
}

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
