package panel

import (
	"cmp"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/access"
	"warpstep/sim/tensor"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// Fragment shows which lane holds each element of a Tensor Core operand.
type Fragment struct {
	tensor.Fragment
	Title    string                 // its role's name if empty
	Lane     int                    // the selected lane, or NoLane
	PickLane func(lane int) tea.Cmd // may be nil
}

// owners gives each element's lane, row by row.
func (f Fragment) owners() []int {
	owners := make([]int, f.Rows*f.Columns)
	for lane := range access.WarpSize {
		for element := range f.Distinct() {
			row, column := f.At(lane, element)
			owners[row*f.Columns+column] = lane
		}
	}
	return owners
}

// Draw needs a row for each of the fragment's and one more. One number stands
// for a lane's neighbouring elements. Short of width, a fragment in which those
// run down the columns is turned; short of height, its last rows are left out.
// The heading tells of both.
func (f Fragment) Draw(c canvas.Canvas) {
	title := cmp.Or(f.Title, f.Role.String())
	if f.Transposed && c.W < 3*f.Columns {
		f.Rows, f.Columns, f.Transposed = f.Columns, f.Rows, false
		title += ", transposed"
	}
	rows := min(f.Rows, c.H-1)
	note := canvas.Muted.Textf("%d×%d, %d a lane", f.Rows, f.Columns, f.Distinct())
	if rows < f.Rows {
		note = canvas.Muted.Textf("%d of %d rows", rows, f.Rows)
	}
	body := widget.Section(c, title, note)
	owners, ink := f.owners(), canvas.MatrixA+canvas.Style(f.Role)
	width := min(body.W/max(f.Columns/2, 1), 8) * f.Columns / 2 // the same for each pair of columns
	for row := range rows {
		line := owners[row*f.Columns : (row+1)*f.Columns]
		for column := 0; column < len(line); {
			end := column + 1
			for end < len(line) && line[end] == line[column] {
				end++
			}
			left := column * width / f.Columns
			f.drawRun(body.Sub(left, row, end*width/f.Columns-left, 1), line[column], ink)
			column = end
		}
	}
}

// drawRun draws a lane's neighbouring elements. A chequer of washes parts the lanes.
func (f Fragment) drawRun(c canvas.Canvas, lane int, ink canvas.Style) {
	style, name := ink, strconv.Itoa(lane)
	if (lane+lane/4)%2 == 0 {
		style = ink.On(ink)
	}
	if lane == f.Lane {
		style = laneStyle
	}
	c.Fill(style, " ")
	switch {
	case c.W > 2:
		c.Text((c.W-len(name))/2, 0, style, name)
	case lane == f.Lane:
		c.Set(0, 0, style, laneGlyph)
	default:
		c.Set(0, 0, style, "·")
	}
	if f.PickLane != nil {
		c.OnClick(func(int, int) tea.Cmd { return f.PickLane(lane) })
	}
}
