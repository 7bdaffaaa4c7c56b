package picture

import (
	"fmt"
	"image"
	"slices"
	"strconv"

	"warpstep/kernels/problem/gemm"
	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// drawMatrices draws A, B and C side by side, with their layers in that order.
func (s scene) drawMatrices(c canvas.Canvas, focus image.Rectangle, layers [3][]panel.Layer) {
	for i, column := range c.Columns(len(gemm.Matrices), 2) {
		rows, columns := s.Size.Shape(gemm.Matrices[i])
		panel.Matrix{
			Title: string(gemm.Matrices[i]), Note: canvas.Line{canvas.Muted.Textf("%d×%d", rows, columns)},
			Colour: canvas.MatrixA + canvas.Style(i), Rows: rows, Columns: columns, Layers: layers[i], Focus: focus,
		}.Draw(column)
	}
}

func layer(mark panel.Mark, areas ...image.Rectangle) panel.Layer {
	return panel.Layer{Mark: mark, Areas: areas}
}

// warpTile surrounds the elements of C that a warp stores.
func (r *recording) warpTile(warp int) (tile image.Rectangle) {
	r.owned(warp*access.WarpSize, access.WarpSize, func(x, y int) { tile = tile.Union(image.Rect(x, y, x+1, y+1)) })
	return tile
}

func (s scene) drawLanes(c canvas.Canvas) {
	r := s.now()
	a, b := r.loads(ptx.Global, "A"), r.loads(ptx.Global, "B")
	steps := min(len(a), len(b), access.WarpSize)
	if steps == 0 {
		drawNothing(c, r, "does not start by loading A and B")
		return
	}
	k, layers := s.position(steps), [3][]panel.Layer{2: {layer(panel.Touched, r.warpTile(0))}}
	spell := [2]string{}
	for i, loads := range [][]panel.Request{a, b} {
		now := bounds(loads[k:k+1], loads[k].Name())
		layers[i] = []panel.Layer{layer(panel.BlockTile, bounds(loads[:k], loads[k].Name())), layer(panel.Touched, now)}
		spell[i] = fmt.Sprintf("%s[%s][%s]", loads[k].Name(), panel.Interval(now.Min.Y, now.Max.Y), panel.Interval(now.Min.X, now.Max.X))
	}
	c = caption(c, canvas.Plain.Textf("At step %d, warp 0's 32 lanes read ", k), canvas.MatrixA.Text(spell[0]),
		canvas.Plain.Text(" and "), canvas.MatrixB.Text(spell[1]), canvas.Plain.Text("."))
	s.drawMatrices(c, r.tile, layers)
}

func (s scene) drawTiles(c canvas.Canvas) {
	r := s.now()
	var tiles [][2]image.Rectangle // of A and B, in each phase
	// The first and last warps fetch a tile's opposite corners.
	for _, warp := range []int{0, len(r.Warps) - 1} {
		for i, loads := range r.phases(warp, ptx.Global) {
			if i == len(tiles) {
				tiles = append(tiles, [2]image.Rectangle{})
			}
			tiles[i] = [2]image.Rectangle{tiles[i][0].Union(bounds(loads, "A")), tiles[i][1].Union(bounds(loads, "B"))}
		}
	}
	if tiles = slices.DeleteFunc(tiles, func(t [2]image.Rectangle) bool { return t[0].Empty() || t[1].Empty() }); len(tiles) == 0 {
		drawNothing(c, r, "does not start by loading A and B")
		return
	}
	pair, layers := s.position(len(tiles)), [3][]panel.Layer{2: {layer(panel.Touched, r.tile)}}
	for i := range 2 {
		layers[i] = []panel.Layer{layer(panel.BlockTile, tiles[0][i].Union(tiles[len(tiles)-1][i])), layer(panel.Touched, tiles[pair][i])}
	}
	c = caption(c, canvas.Plain.Textf("Pair %d: the first block has k = %s of A and B in shared memory.",
		pair+1, panel.Interval(tiles[pair][0].Min.X, tiles[pair][0].Max.X)))
	s.drawMatrices(c, image.Rectangle{}, layers)
}

// drawGrid covers awkward sizes of C with the kernel's own tile.
func (s scene) drawGrid(c canvas.Canvas) {
	r := s.now()
	tile := r.tile.Size()
	if r.tile.Empty() {
		drawNothing(c, r, "stores no tile of C")
		return
	}
	sizes := []image.Point{{tile.X*3 + tile.X/4, tile.Y*2 + tile.Y*2/5}, {tile.X * 3, tile.Y * 2}, {tile.X*2 + 1, tile.Y + 1}}
	matrix := sizes[s.position(len(sizes))]
	grid := image.Pt(arith.Ceil(matrix.X, tile.X), arith.Ceil(matrix.Y, tile.Y))
	covered, used := grid.X*grid.Y*tile.X*tile.Y, matrix.X*matrix.Y
	body := widget.Section(c, fmt.Sprintf("C of %d×%d, under %d×%d blocks", matrix.Y, matrix.X, grid.Y, grid.X))
	tall := (body.H + 1) / 3
	wide := min(2*tall+2, (body.W-26)/4)
	for y := range grid.Y * tall {
		for x := range grid.X * wide {
			// The last row and column of each block's cells are the gap to the next.
			switch element := image.Pt(x/wide*tile.X+x%wide*tile.X/max(wide-2, 1), y/tall*tile.Y+y%tall*tile.Y/max(tall-1, 1)); {
			case x%wide >= wide-2 || y%tall == tall-1:
			case element.In(image.Rectangle{Max: matrix}):
				body.Set(x, y, canvas.MatrixC, "█")
			default:
				body.Set(x, y, canvas.Warn, "░")
			}
		}
	}
	key := body.From(4*wide+1, 1)
	widget.Lines(key, canvas.Wrap(key.W,
		canvas.MatrixC.Text("█ "), canvas.Bold.Text(finding.Count(used)), canvas.Plain.Text(" elements of C\n\n"),
		canvas.Warn.Text("░ "), canvas.Bold.Text(finding.Count(covered-used)), canvas.Plain.Text(" past an edge, where the guard stops the thread")))
}

// drawReuse has a dot for each time that an element of the inputs is read.
func (s scene) drawReuse(c canvas.Canvas) {
	const labelWidth = 20
	inputBytes := float64(s.Size.K * (s.Size.M + s.Size.N) * s.Now.Target.Signature.Element(gemm.A).Bytes())
	for i, band := range rows(c, len(s.recordings)) {
		r := s.recordings[i]
		body := widget.Section(band, r.name, canvas.Muted.Text("a dot for each read of one element of A or B"))
		for _, space := range []ptx.Space{ptx.Global, ptx.Shared} {
			reads, colour := int(r.loadedBytes(space)/inputBytes+0.5), map[ptx.Space]canvas.Style{ptx.Global: canvas.MatrixB, ptx.Shared: canvas.MatrixA}[space]
			put(body, 0, 0, canvas.Muted.Textf("from %s ", space), (colour|canvas.Bold).Textf("%6s×", finding.Count(reads)))
			dots, pitch := body.From(labelWidth, 0), 1
			if dots.W/2*(band.H-2) >= reads {
				pitch = 2
			}
			across := max(dots.W/pitch, 1)
			for dot := range min(reads, across*dots.H) {
				dots.Set(dot%across*pitch, dot/across, colour, "●")
			}
			body = body.From(0, max(arith.Ceil(reads, across), 1))
		}
	}
}

// smallMatrix is a matrix small enough to draw with every address.
type smallMatrix struct {
	rows, columns int
	address       func(row, column int) int
	highlighted   func(row, column int) bool
}

// draw writes each element's address in the cell that it is given.
func (t smallMatrix) draw(cell func(row, column int) canvas.Canvas) {
	for row := range t.rows {
		for column := range t.columns {
			style := canvas.Muted.On(canvas.Muted)
			if t.highlighted(row, column) {
				style = canvas.MatrixA | canvas.Bold | canvas.Reverse
			}
			fillCell(cell(row, column), style, fmt.Sprintf("%2d", t.address(row, column)))
		}
	}
}

// drawTable draws the matrix in cells of some rows.
func (t smallMatrix) drawTable(c canvas.Canvas, tall int) {
	wide := 2 + 2*tall
	t.draw(func(row, column int) canvas.Canvas { return c.Sub(column*wide, row*tall, wide, tall) })
}

// drawMemory draws the same elements in the order of their addresses.
func (t smallMatrix) drawMemory(c canvas.Canvas) {
	wide := c.W / (t.rows * t.columns)
	t.draw(func(row, column int) canvas.Canvas { return c.Sub(t.address(row, column)*wide, 0, wide, c.H) })
}

func (s scene) drawLayout(c canvas.Canvas) {
	const height, width = 4, 6
	at := s.position(2 * height)
	t := smallMatrix{height, width, func(row, column int) int { return row*width + column }, func(_, column int) bool { return column == at/2 }}
	words := fmt.Sprintf("Column %d is A[row * %d + %d].\nIts elements lie %d apart: the leading dimension.", at/2, width, at/2, width)
	if at%2 == 1 {
		t.highlighted = func(row, _ int) bool { return row == at/2 }
		words = fmt.Sprintf("Row %d is A[%d * %d + k].\nIts elements lie side by side.", at/2, at/2, width)
	}
	tall := min(max((c.H-5)/(height+1), 1), 3)
	body := widget.Section(c, "A matrix of 4×6, as you think of it", canvas.Muted.Text("each element's index"))
	t.drawTable(body.From(0, 1), tall)
	beside := body.From(width*(2+2*tall)+3, 1)
	widget.Lines(beside, canvas.Wrap(beside.W, canvas.Plain.Text(words)))
	body = widget.Section(body.From(0, 2+height*tall), "As it lies in memory")
	t.drawMemory(body.Sub(0, 1, body.W, tall))
}

func (s scene) drawTranspose(c canvas.Canvas) {
	const height, width = 4, 6
	k := s.position(width)
	layouts := []struct {
		title, note string
		address     func(row, column int) int
	}{
		{"As[row][k]", "four separate floats", func(row, column int) int { return row*width + column }},
		{"As[k][row], transposed", "one vector", func(row, column int) int { return column*height + row }},
	}
	for i, band := range rows(c, len(layouts)) {
		t := smallMatrix{height, width, layouts[i].address, func(_, column int) bool { return column == k }}
		body := widget.Section(band, layouts[i].title, canvas.Muted.Textf("a thread's rows at k = %d are ", k), canvas.Bold.Text(layouts[i].note))
		tall := min(max((body.H-1)/(height+1), 1), 2)
		t.drawTable(body, tall)
		put(body, width*(2+2*tall)+2, height*tall-1, canvas.Muted.Text("a small tile with its indices; below, in memory"))
		t.drawMemory(body.Sub(0, min(height*tall+1, body.H-1), body.W, tall))
	}
}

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
