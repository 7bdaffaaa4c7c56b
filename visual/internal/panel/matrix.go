package panel

import (
	"cmp"
	"fmt"
	"image"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// Mark is what an element is to the viewer. Where a cell covers several
// elements, the highest mark shows.
type Mark uint8

// The marks. The heats count how often an element is read.
const (
	Untouched Mark = iota
	BlockTile
	WarpTile
	ThreadTile
	Touched
	TouchedByLane
	Heat1
	Heat2
	Heat8
	Heat32
)

// HeatOf is the mark of an element that is read so many times.
func HeatOf(reads int) Mark {
	switch {
	case reads >= 32:
		return Heat32
	case reads >= 8:
		return Heat8
	case reads >= 2:
		return Heat2
	}
	return Heat1
}

// looks has each mark's look. A Plain style takes the matrix's colour.
var looks = [...]struct {
	style          canvas.Style
	glyph, meaning string
}{
	Untouched:     {canvas.Faint, "·", "untouched"},
	BlockTile:     {canvas.Plain, "░", "block"},
	WarpTile:      {canvas.Plain, "▒", "warp"},
	ThreadTile:    {canvas.Lane, "▓", "thread"},
	Touched:       {canvas.Plain, "█", "request"},
	TouchedByLane: {laneStyle, laneGlyph, "lane"},
	Heat1:         {canvas.Plain, "░", "once"},
	Heat2:         {canvas.Plain, "▒", "2–7 times"},
	Heat8:         {canvas.Plain, "▓", "8–31"},
	Heat32:        {canvas.Plain, "█", "32 or more"},
}

// Legend names the marks.
func Legend(marks ...Mark) (line canvas.Line) {
	for i, mark := range marks {
		if i > 0 {
			line = append(line, canvas.Plain.Text("  "))
		}
		line = append(line, Key(looks[mark].style, looks[mark].glyph, looks[mark].meaning)...)
	}
	return line
}

// Layer gives some elements a mark. X is the column, and Y the row.
type Layer struct {
	Mark  Mark
	Areas []image.Rectangle
}

// Matrix draws part of a matrix, with its title above and its scale below.
type Matrix struct {
	Title         string
	Note, Brief   canvas.Line // the second stands where the first has no room
	Colour        canvas.Style
	Rows, Columns int
	Layers        []Layer
	// Length, unless 0, is that of a one-dimensional array which is folded into these rows.
	Length int

	// Focus is the part that must be in view; empty for the whole matrix. The
	// scale is the finest that shows it.
	Focus image.Rectangle
	// Wide stretches cells over all the room, for the back of a hall.
	Wide bool
	// Pick hears of a click, and the elements that the cell covers. It may be nil.
	Pick func(elements image.Rectangle) tea.Cmd
}

// axis maps elements to cells, along the rows or the columns.
type axis struct{ first, scale, cells, length int }

// newAxis shows the elements from low up to high. Scales are powers of two, so
// that tiles' edges fall between cells, and the view moves a page at a time, so
// that a step moves the marks and not the matrix.
func newAxis(low, high, length, room int) axis {
	scale := 1
	for arith.Ceil(high, scale)-low/scale > room {
		scale *= 2
	}
	cells, page := min(room, arith.Ceil(length, scale)), 1
	for 2*page <= cells {
		page *= 2
	}
	first := low / scale / page * page
	if first+cells < arith.Ceil(high, scale) {
		first = low / scale
	}
	first = min(first, arith.Ceil(length, scale)-cells)
	return axis{first * scale, scale, cells, length}
}

func (a axis) end() int { return min(a.first+a.cells*a.scale, a.length) }

// span gives the cells that show the elements from low up to high.
func (a axis) span(low, high int) (from, to int) {
	return max(low-a.first, 0) / a.scale, min(arith.Ceil(max(high-a.first, 0), a.scale), a.cells)
}

// Draw needs at least 3 rows.
func (m Matrix) Draw(c canvas.Canvas) {
	if canvas.Width(m.Title)+1+m.Note.Width() > c.W {
		m.Note = m.Brief
	}
	grid, caption := widget.Section(c, m.Title, m.Note...).SplitBottom(1, 0)
	whole := image.Rect(0, 0, m.Columns, m.Rows)
	if grid.W < 2 || grid.H < 1 || whole.Empty() {
		return
	}
	focus := m.Focus.Intersect(whole)
	if focus.Empty() {
		focus = whole
	} else if m.Length > 0 { // so that what is in view is one range of indices
		focus.Min.X, focus.Max.X = 0, m.Columns
	}
	y := newAxis(focus.Min.Y, focus.Max.Y, m.Rows, grid.H)
	x, pitch := newAxis(focus.Min.X, focus.Max.X, m.Columns, grid.W), 1
	// Two columns to a cell make it square, where that loses no detail.
	if square := newAxis(focus.Min.X, focus.Max.X, m.Columns, grid.W/2); square.scale == x.scale && x.scale <= y.scale {
		x, pitch = square, 2
	}
	if m.Wide {
		pitch = grid.W / x.cells
	}
	if y.cells < grid.H {
		caption = grid.Row(y.cells)
	}
	// Indices get the room of the array's last, if there is so much, so that the cells stay in place from page to page.
	digitsOf := func(row int) int { return len(strconv.Itoa(row * m.Columns)) }
	if digits := min(digitsOf(m.Rows-1), grid.W-x.cells-1); m.Length > m.Columns && digits >= digitsOf(y.end()-1) {
		for row := range y.cells {
			grid.Fit(0, row, canvas.Muted.Textf("%*d", digits, (y.first+row*y.scale)*m.Columns))
		}
		grid = grid.From(digits+1, 0)
		pitch = min(pitch, grid.W/x.cells)
	}
	m.drawCells(grid, x, y, pitch)
	m.drawScale(caption, x, y)
	if m.Pick != nil {
		grid.Sub(0, 0, x.cells*pitch, y.cells).OnClick(func(column, row int) tea.Cmd {
			corner := image.Pt(x.first+column/pitch*x.scale, y.first+row*y.scale)
			return m.Pick(image.Rectangle{corner, corner.Add(image.Pt(x.scale, y.scale))})
		})
	}
}

func (m Matrix) drawCells(c canvas.Canvas, x, y axis, pitch int) {
	marks := make([]Mark, x.cells*y.cells)
	for _, layer := range m.Layers {
		for _, area := range layer.Areas {
			top, bottom := y.span(area.Min.Y, area.Max.Y)
			left, right := x.span(area.Min.X, area.Max.X)
			for row := top; row < bottom; row++ {
				for i := row*x.cells + left; i < row*x.cells+right; i++ {
					marks[i] = max(marks[i], layer.Mark)
				}
			}
		}
	}
	for i, mark := range marks {
		if m.Length > 0 && (y.first+i/x.cells*y.scale)*m.Columns+i%x.cells*x.scale >= m.Length {
			break
		}
		style, glyph := cmp.Or(looks[mark].style, m.Colour), looks[mark].glyph
		c.Set(i%x.cells*pitch, i/x.cells, style, glyph)
		if mark == Untouched || mark == TouchedByLane {
			glyph = " "
		}
		for column := 1; column < pitch; column++ {
			c.Set(i%x.cells*pitch+column, i/x.cells, style, glyph)
		}
	}
}

// drawScale says which rows and columns are in view, and how many a cell covers.
func (m Matrix) drawScale(c canvas.Canvas, x, y axis) {
	rows, columns := fmt.Sprintf("%d–%d", y.first, y.end()-1), fmt.Sprintf("%d–%d", x.first, x.end()-1)
	caption := "rows " + rows + ", cols " + columns
	if canvas.Width(caption) > c.W {
		caption = "[" + rows + "][" + columns + "]"
	}
	if m.Length > 0 {
		caption = "[" + Interval(y.first*m.Columns, min(y.end()*m.Columns, m.Length)) + "]"
	}
	if scale := fmt.Sprintf(" · cell %d×%d", y.scale, x.scale); x.scale*y.scale > 1 && canvas.Width(caption+scale) <= c.W {
		caption += scale
	}
	if canvas.Width(caption) <= c.W {
		c.Fit(0, 0, canvas.Muted.Text(caption))
	}
}

// Interval spells the indices from one up to another: "4–7", or "4".
func Interval(from, to int) string {
	if to-from == 1 {
		return fmt.Sprint(from)
	}
	return fmt.Sprintf("%d–%d", from, to-1)
}
