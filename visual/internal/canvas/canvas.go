// Package canvas is the grid of cells that every screen draws into. A frame is
// encoded once, with each style's escape codes cached, which is tens of times
// faster than styling each cell as a string.
package canvas

import (
	"image"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// cell is one column of a row. The right half of a wide character has no glyph.
type cell struct {
	glyph string
	style Style
}

var blank = cell{" ", Plain}

// Buffer is a frame: its cells, and what the mouse does over them.
type Buffer struct {
	width, height int
	cells         []cell
	clicks        []region[func(x, y int) tea.Cmd]
	wheels        []region[func(delta int) tea.Cmd]

	// Clipped lists the text that did not fit where it was drawn. Tests want none.
	Clipped []string
}

type region[Handler any] struct {
	area   image.Rectangle
	handle Handler
}

// Reset blanks the buffer at the given size, and returns all of it.
func (b *Buffer) Reset(width, height int) Canvas {
	if len(b.cells) != width*height {
		b.cells = make([]cell, width*height)
	}
	for i := range b.cells {
		b.cells[i] = blank
	}
	b.width, b.height = width, height
	b.clicks, b.wheels, b.Clipped = b.clicks[:0], b.wheels[:0], nil
	return Canvas{buffer: b, W: width, H: height}
}

func (b *Buffer) row(y int) []cell { return b.cells[y*b.width : (y+1)*b.width] }

// put writes a cell, and blanks what is left of a wide character that it cuts.
func (b *Buffer) put(x, y int, c cell) {
	row := b.row(y)
	if row[x].glyph == "" && c.glyph != "" && x > 0 {
		row[x-1].glyph = " "
	}
	if x+1 < len(row) && row[x+1].glyph == "" {
		row[x+1].glyph = " "
	}
	row[x] = c
}

// Click runs the handler that was drawn last under the pointer.
func (b *Buffer) Click(x, y int) tea.Cmd {
	if hit := topmost(b.clicks, x, y); hit != nil {
		return hit.handle(x-hit.area.Min.X, y-hit.area.Min.Y)
	}
	return nil
}

// Wheel is Click for the wheel, which turns by -1 (up) or 1.
func (b *Buffer) Wheel(x, y, delta int) tea.Cmd {
	if hit := topmost(b.wheels, x, y); hit != nil {
		return hit.handle(delta)
	}
	return nil
}

func topmost[Handler any](regions []region[Handler], x, y int) *region[Handler] {
	for i := range slices.Backward(regions) {
		if image.Pt(x, y).In(regions[i].area) {
			return &regions[i]
		}
	}
	return nil
}

// ANSI encodes the frame for a terminal.
func (b *Buffer) ANSI(theme *Theme) string {
	var out strings.Builder
	out.Grow(4 * len(b.cells))
	for y := range b.height {
		if y > 0 {
			out.WriteByte('\n')
		}
		style := Plain
		for _, c := range trimmed(b.row(y)) {
			if c.style != style {
				style = c.style
				out.WriteString(theme.code(style))
			}
			out.WriteString(c.glyph)
		}
		if style != Plain {
			out.WriteString(theme.code(Plain))
		}
	}
	return out.String()
}

func trimmed(row []cell) []cell {
	for len(row) > 0 && row[len(row)-1] == blank {
		row = row[:len(row)-1]
	}
	return row
}

// String is the frame's text alone, without spaces at the ends of its rows.
func (b *Buffer) String() string {
	var out strings.Builder
	for y := range b.height {
		var line strings.Builder
		for _, c := range b.row(y) {
			line.WriteString(c.glyph)
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return out.String()
}

// Canvas is a rectangle of a Buffer, with its own origin. Nothing drawn on it
// lands outside it.
type Canvas struct {
	buffer    *Buffer
	left, top int
	W, H      int
}

// Sub is the part of the given rectangle that lies within the canvas.
func (c Canvas) Sub(x, y, w, h int) Canvas {
	part := image.Rect(x, y, x+max(w, 0), y+max(h, 0)).Intersect(image.Rect(0, 0, c.W, c.H))
	return Canvas{c.buffer, c.left + part.Min.X, c.top + part.Min.Y, part.Dx(), part.Dy()}
}

// Row is one row.
func (c Canvas) Row(y int) Canvas { return c.Sub(0, y, c.W, 1) }

// From is what lies right of x and below y, both included.
func (c Canvas) From(x, y int) Canvas { return c.Sub(x, y, c.W-x, c.H-y) }

// Inset leaves a margin on all sides.
func (c Canvas) Inset(x, y int) Canvas { return c.Sub(x, y, c.W-2*x, c.H-2*y) }

// SplitTop cuts off the first rows, and leaves a gap before the rest.
func (c Canvas) SplitTop(rows, gap int) (top, rest Canvas) {
	return c.Sub(0, 0, c.W, rows), c.From(0, rows+gap)
}

// SplitBottom cuts off the last rows, and leaves a gap above them.
func (c Canvas) SplitBottom(rows, gap int) (rest, bottom Canvas) {
	return c.SplitTop(c.H-rows-gap, gap)
}

// SplitLeft cuts off the first columns, and leaves a gap before the rest.
func (c Canvas) SplitLeft(columns, gap int) (left, rest Canvas) {
	return c.Sub(0, 0, columns, c.H), c.From(columns+gap, 0)
}

// Columns divides the canvas into equal columns with gaps between them.
func (c Canvas) Columns(count, gap int) []Canvas {
	columns := make([]Canvas, count)
	for i := range columns {
		left, right := i*(c.W+gap)/count, (i+1)*(c.W+gap)/count-gap
		columns[i] = c.Sub(left, 0, right-left, c.H)
	}
	return columns
}

func (c Canvas) holds(x, y int) bool { return x >= 0 && x < c.W && y >= 0 && y < c.H }

// Set draws one of our own glyphs, a column wide. Outside the canvas it does
// nothing. Users' text goes through Text instead.
func (c Canvas) Set(x, y int, style Style, glyph string) {
	if c.holds(x, y) {
		c.buffer.put(c.left+x, c.top+y, cell{glyph, style})
	}
}

// Fill sets every cell.
func (c Canvas) Fill(style Style, glyph string) {
	for y := range c.H {
		for x := range c.W {
			c.buffer.put(c.left+x, c.top+y, cell{glyph, style})
		}
	}
}

// Rest is what lies below all that has been drawn, after a blank row.
func (c Canvas) Rest() Canvas {
	rows := c.H
	for rows > 0 && len(trimmed(c.buffer.row(c.top + rows - 1)[c.left:c.left+c.W])) == 0 {
		rows--
	}
	return c.From(0, rows+1)
}

// Tint puts what has been drawn on a pale tint of the colour: see Style.On.
func (c Canvas) Tint(colour Style) {
	for y := range c.H {
		row := c.buffer.row(c.top + y)[c.left : c.left+c.W]
		for x := range row {
			row[x].style = row[x].style.On(colour)
		}
	}
}

// OnClick says what a click on the canvas does. The handler gets the place within it.
func (c Canvas) OnClick(handle func(x, y int) tea.Cmd) {
	c.buffer.clicks = append(c.buffer.clicks, region[func(x, y int) tea.Cmd]{c.area(), handle})
}

// OnWheel says what the wheel does over the canvas: delta is -1 for up, 1 for down.
func (c Canvas) OnWheel(handle func(delta int) tea.Cmd) {
	c.buffer.wheels = append(c.buffer.wheels, region[func(delta int) tea.Cmd]{c.area(), handle})
}

func (c Canvas) area() image.Rectangle { return image.Rect(c.left, c.top, c.left+c.W, c.top+c.H) }
