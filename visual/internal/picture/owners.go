package picture

import (
	"fmt"
	"image"
	"strconv"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// ownerMap is an area of C, cut into the largest equal pieces that each have one owner.
type ownerMap struct {
	area  image.Rectangle
	piece image.Point
	owner func(x, y int) int
}

func newOwnerMap(area image.Rectangle, owner func(x, y int) int) ownerMap {
	piece := area.Size()
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if x > area.Min.X && owner(x, y) != owner(x-1, y) {
				piece.X = arith.GCD(piece.X, x-area.Min.X)
			}
			if y > area.Min.Y && owner(x, y) != owner(x, y-1) {
				piece.Y = arith.GCD(piece.Y, y-area.Min.Y)
			}
		}
	}
	return ownerMap{area, piece, owner}
}

// draw labels each piece with its owner. Pieces that have no room are left out.
func (m ownerMap) draw(c canvas.Canvas, prefix string, highlighted int, highlightColour canvas.Style) {
	across, down := m.area.Dx()/m.piece.X, m.area.Dy()/m.piece.Y
	wide := max(c.W/across, 3)
	// A cell is twice as tall as wide, so this keeps the pieces' shape where there is room.
	tall := max(min(c.H/down, arith.Ceil(wide*m.piece.Y, 2*m.piece.X)), 1)
	for row := range down {
		for column := range across {
			owner, style := m.owner(m.area.Min.X+column*m.piece.X, m.area.Min.Y+row*m.piece.Y), canvas.MatrixC.On(canvas.Muted)
			switch {
			case owner == noOwner:
				continue
			case owner == highlighted:
				style = highlightColour | canvas.Bold | canvas.Reverse
			case (row+column)%2 == 0:
				style = canvas.MatrixC.On(canvas.MatrixC)
			}
			fillCell(c.Sub(column*wide, row*tall, wide, tall), style, prefix+strconv.Itoa(owner))
		}
	}
}

func shape(area image.Rectangle) string { return fmt.Sprintf("%d×%d", area.Dy(), area.Dx()) }

// drawWarpOwners shows the block's tile, cut into its warps'.
func (r *recording) drawWarpOwners(c canvas.Canvas, highlighted int) {
	body := widget.Section(c, r.name, canvas.Muted.Text("block, "+shape(r.tile)))
	prefix := ""
	if body.W >= 16 {
		prefix = "warp "
	}
	newOwnerMap(r.tile, func(x, y int) int { return max(r.owners[r.index(x, y)]>>5, noOwner) }).draw(body, prefix, highlighted, canvas.Accent)
}

// drawLaneOwners shows one warp's tile, cut into its lanes' pieces.
func (r *recording) drawLaneOwners(c canvas.Canvas, warp int) {
	tile := r.warpTile(warp)
	if tile.Empty() {
		return
	}
	m := newOwnerMap(tile, func(x, y int) int {
		if thread := r.owners[r.index(x, y)]; thread != noOwner && thread/access.WarpSize == warp {
			return thread % access.WarpSize
		}
		return noOwner
	})
	body := widget.Section(c, fmt.Sprintf("Lanes of warp %d", warp), canvas.Muted.Textf("%s, in pieces of %d×%d", shape(tile), m.piece.Y, m.piece.X))
	m.draw(body, "", 0, canvas.Lane)
}

func (s scene) drawOwners(c canvas.Canvas) {
	for _, r := range s.recordings {
		if r.tile.Empty() {
			drawNothing(c, r, "stores no tile of C")
			return
		}
	}
	const lanesWidth = 48
	warp := s.position(len(s.now().Warps))
	c = caption(c, canvas.Muted.Text("Who stores each element of C, in the first block. "), canvas.Lane.Text("Lane 0"), canvas.Muted.Text(" is marked."))
	if c.H >= 20 {
		for i, band := range rows(c, len(s.recordings)) {
			block, lanes := band.SplitLeft(min(c.W-lanesWidth-2, c.W/3), 2)
			s.recordings[i].drawWarpOwners(block, warp)
			s.recordings[i].drawLaneOwners(lanes, warp)
		}
		return
	}
	blocks, lanes := c.SplitLeft(c.W-max(lanesWidth, c.W/2)-2, 2)
	for i, column := range blocks.Columns(len(s.recordings), 2) {
		s.recordings[i].drawWarpOwners(column, warp)
	}
	s.now().drawLaneOwners(lanes, warp)
}

// threadTile counts the rows and columns of C in which the first thread has elements.
func (r *recording) threadTile() (rows, columns int) {
	xs, ys := map[int]bool{}, map[int]bool{}
	r.owned(0, 1, func(x, y int) { xs[x], ys[y] = true, true })
	return len(ys), len(xs)
}

func (s scene) drawOuterProduct(c canvas.Canvas) {
	const wordsWidth = 31
	down, across := s.now().threadTile()
	if down == 0 {
		drawNothing(c, s.now(), "stores no tile of C")
		return
	}
	body := widget.Section(c, "One thread of "+s.now().name+", for one k", canvas.Muted.Text("all in registers"))
	tall := min(max((body.H-1)/(down+1), 1), 3)
	wide := min(max((body.W-wordsWidth)/(across+1), 3), 3+2*tall)
	grid, words := body.SplitLeft(min((across+1)*wide+1, body.W-wordsWidth), 2)
	highlighted := s.position(down * across)
	cell := func(x, y int, colour canvas.Style, on bool, label string) {
		style := colour.On(colour)
		if on {
			style = colour | canvas.Bold | canvas.Reverse
		}
		fillCell(grid.Sub(x*wide+min(x, 1), y*tall+min(y, 1), wide-1, tall), style, label)
	}
	for i := range down * across {
		cell(0, 1+i/across, canvas.MatrixA, i/across == highlighted/across, fmt.Sprint("a", i/across))
		cell(1+i%across, 0, canvas.MatrixB, i%across == highlighted%across, fmt.Sprint("b", i%across))
		cell(1+i%across, 1+i/across, canvas.MatrixC, i == highlighted, "+")
	}
	text := canvas.Line{
		canvas.MatrixC.Textf("sum[%d][%d]", highlighted/across, highlighted%across), canvas.Plain.Text(" += "), canvas.MatrixA.Textf("a[%d]", highlighted/across),
		canvas.Plain.Text(" * "), canvas.MatrixB.Textf("b[%d]\n", highlighted%across),
	}
	for _, r := range s.recordings {
		rows, columns := r.threadTile()
		text = append(text, canvas.Muted.Text("\n"+r.name+"\n"), canvas.Bold.Textf("%d + %d", rows, columns),
			canvas.Plain.Text(" reads feed "), canvas.Bold.Textf("%d\n", rows*columns))
	}
	widget.Lines(words.From(0, 1+tall), canvas.Wrap(words.W, text...))
}
