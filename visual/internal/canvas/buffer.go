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
