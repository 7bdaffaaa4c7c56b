package widget

import (
	"strings"

	"warpstep/visual/internal/canvas"
)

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
