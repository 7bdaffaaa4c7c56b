package panel

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/access"
	"warpstep/sim/ptx"
	"warpstep/sim/tensor"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// MMA is a Tensor Core multiplication: who holds its operands.
type MMA struct {
	// Fragments are those in registers. Of a wgmma's wide accumulator there is only the start.
	Fragments []tensor.Fragment
	// Group is the shape of a wgmma, and zero for what one warp does alone.
	Group tensor.Shape
}

// FindMMA finds a kernel's first Tensor Core multiplication, or returns nil.
func FindMMA(text, kernel string) *MMA {
	if !strings.Contains(text, "mma") {
		return nil
	}
	module, err := ptx.Parse(text)
	if err != nil {
		return nil // a launch reports it
	}
	for _, function := range module.Functions {
		if function.Kernel && function.Name != kernel {
			continue
		}
		for i := range function.Body {
			if p := mmaOf(&function.Body[i]); p != nil {
				return p
			}
		}
	}
	return nil
}

func mmaOf(in *ptx.Instruction) *MMA {
	if in.Mnemonic == "mma" || in.Has("mma") {
		if product, err := tensor.ProductOf(in); err == nil {
			return &MMA{Fragments: []tensor.Fragment{product.A, product.B, product.D}}
		}
	}
	if !in.Has("mma_async") {
		return nil
	}
	group, err := tensor.GroupProductOf(in)
	if err != nil {
		return nil
	}
	p, start := &MMA{Group: group.Shape}, group.Shape
	p.Group.M, start.N = group.M*tensor.WarpsPerGroup, min(group.N, 16)
	if len(in.Operands) > 1 && in.Operands[1].Kind == ptx.Vector {
		p.Fragments = append(p.Fragments, tensor.MMA(tensor.A, group.Shape, group.Type))
	}
	p.Fragments = append(p.Fragments, tensor.MMA(tensor.Accumulator, start, ptx.F32))
	return p
}

// Rows is how many Draw needs to leave nothing out.
func (p *MMA) Rows() (rows int) {
	for _, f := range p.Fragments {
		rows = max(rows, f.Rows+1)
	}
	return rows
}

// Draw draws the operands side by side, with a warp and its lane marked. Pick may be nil.
func (p *MMA) Draw(c canvas.Canvas, warp, lane int, pick func(lane int) tea.Cmd) {
	const roomy = 76
	fragments := len(p.Fragments)
	if p.Group.M > 0 {
		var left canvas.Canvas
		left, c = c.SplitLeft(c.W/(fragments+1)+c.W/10*(2-fragments), 2)
		p.drawGroup(left, warp)
	}
	for i, column := range c.Columns(fragments, min(max(c.W-roomy+2, 1), 2)) {
		f := Fragment{Fragment: p.Fragments[i], Lane: lane, PickLane: pick}
		if p.Group.N > f.Columns && f.Role == tensor.Accumulator {
			f.Title = fmt.Sprintf("A warp's first %d columns", f.Columns)
		}
		f.Draw(column)
	}
}

// drawGroup lays a wgmma out as a product is written: B above the sums, and A to their left.
func (p *MMA) drawGroup(c canvas.Canvas, warp int) {
	g := p.Group
	body := widget.Section(c, "One wgmma", canvas.Muted.Textf("%d×%d×%d, by a warpgroup", g.M, g.N, g.K))
	band, left := min(max(body.H/(tensor.WarpsPerGroup+1), 1), 3), max(body.W/4, 8)
	place := func(c canvas.Canvas, style canvas.Style, lines ...string) {
		c.Fill(style, " ")
		for y, line := range lines[:min(len(lines), c.H)] {
			c.Centre(max(c.H-len(lines), 0)/2+y, canvas.Line{style.Text(line)}.Shortened(c.W)...)
		}
	}
	a := []string{fmt.Sprintf("A %d×%d", g.M, g.K), "shared", "memory"}
	if len(p.Fragments) > 1 {
		a = []string{a[0], "in lanes"}
	}
	place(body.Sub(left+1, 0, body.W, band), canvas.MatrixB|canvas.Reverse, fmt.Sprintf("B %d×%d, shared memory", g.K, g.N))
	place(body.Sub(0, band+1, left, band*tensor.WarpsPerGroup), canvas.MatrixA|canvas.Reverse, a...)
	for i := range tensor.WarpsPerGroup {
		style := canvas.MatrixC
		if i == warp%tensor.WarpsPerGroup {
			style |= canvas.Reverse
		} else if i%2 == 0 {
			style = style.On(canvas.MatrixC)
		}
		first := i * tensor.RowsPerWarp
		place(body.Sub(left+1, (i+1)*band+1, body.W, band), style,
			fmt.Sprintf("warp %d: rows %d–%d", warp-warp%tensor.WarpsPerGroup+i, first, first+tensor.RowsPerWarp-1))
	}
}

// Explain says what a lane holds.
func (p *MMA) Explain(lane int) canvas.Line {
	a := p.Fragments[0]
	holds := fmt.Sprintf(" holds %d of A's %d: only the whole warp can multiply.", a.Distinct(), a.Rows*a.Columns)
	if p.Group.M > 0 {
		holds = fmt.Sprintf(" of each warp holds %d of the %d×%d accumulators, and nothing of B.", p.Group.N*tensor.RowsPerWarp/access.WarpSize, p.Group.M, p.Group.N)
	}
	return canvas.Line{
		canvas.Plain.Text("Each number is the lane whose registers hold the elements there. "), canvas.Lane.Textf("Lane %d", lane), canvas.Plain.Text(holds),
	}
}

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
	owners, colour := f.owners(), canvas.MatrixA+canvas.Style(f.Role)
	width := min(body.W/max(f.Columns/2, 1), 8) * f.Columns / 2 // the same for each pair of columns
	for row := range rows {
		line := owners[row*f.Columns : (row+1)*f.Columns]
		for column := 0; column < len(line); {
			end := column + 1
			for end < len(line) && line[end] == line[column] {
				end++
			}
			left := column * width / f.Columns
			f.drawRun(body.Sub(left, row, end*width/f.Columns-left, 1), line[column], colour)
			column = end
		}
	}
}

// drawRun draws a lane's neighbouring elements. A chequer of tints separates the lanes.
func (f Fragment) drawRun(c canvas.Canvas, lane int, colour canvas.Style) {
	style, name := colour, strconv.Itoa(lane)
	if (lane+lane/4)%2 == 0 {
		style = colour.On(colour)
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
