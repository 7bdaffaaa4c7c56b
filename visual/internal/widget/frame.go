// Package widget draws the small parts that all screens share.
package widget

import (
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
