package picture

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"warpstep/lessons"
	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/ring"
	"warpstep/visual/internal/widget"
)

// drawSwizzle lays eight rows of a tile over the banks in three ways, and prices an ldmatrix of one column.
func (s scene) drawSwizzle(c canvas.Canvas) {
	const side, vecBytes = 8, 16
	layouts := []struct {
		name string
		vec  func(row, column int) int
	}{
		{"plain", func(row, column int) int { return row*side + column }},
		{"padded", func(row, column int) int { return row*(side+1) + column }},
		{"swizzled: c ^ r", func(row, column int) int { return row*side + (column ^ row%side) }},
	}
	highlighted := s.position(side)
	c = caption(c, canvas.Muted.Text("Each number is a row's nth 16 bytes, placed by the banks that hold it."))
	for i, part := range c.Columns(len(layouts), 2) {
		body, layout := widget.Section(part, layouts[i].name), layouts[i]
		width, height := max(min((body.W+1)/side, 6), 2), max(min((body.H-3)/side, 3), 1)
		put(body, 0, 0, canvas.Muted.Text("bank 0"))
		body.Sub(0, 0, side*width, 1).Right(0, canvas.Muted.Text("31"))
		for row := range side {
			for column := range side {
				cell := body.Sub(layout.vec(row, column)%side*width, 1+row*height, width, height)
				if column == highlighted {
					fillBox(cell, canvas.MatrixA|canvas.Bold, fmt.Sprint(column))
				} else {
					middle(cell, canvas.Muted.Textf("%d", column))
				}
			}
		}
		read := access.Access{Site: &access.Site{Width: vecBytes, Matrix: true}, Space: ptx.Shared, Mask: 1<<side - 1}
		for row := range side {
			read.Addr[row] = uint64(layout.vec(row, highlighted) * vecBytes) //nolint:gosec // not negative
		}
		put(body, 0, 1+side*height, panel.CostSpan(&read))
		put(body, 0, 2+side*height, canvas.Muted.Textf("%d bytes a row", layout.vec(side, 0)*vecBytes/side))
	}
}

// stageBytes is what the block's cp.asyncs store between its first two barriers.
func (r *recording) stageBytes() (bytes int) {
	for _, warp := range r.Warps {
		phase := 0
		for i := range warp.Accesses {
			if a := &warp.Accesses[i]; a.Site.Op == access.Barrier {
				phase++
			} else if phase == 1 && a.Site.AsyncCopy && a.Site.Op == access.Store {
				bytes += a.Mask.Count() * a.Site.Width
			}
		}
	}
	return bytes
}

// stageUse is one stage between two barriers.
type stageUse struct{ filled, read bool }

// stageUses tells, by phase and stage, where the first warp's copies go and its fragments come from.
func (r *recording) stageUses(stageBytes int) (phases []map[int]stageUse, stages int) {
	now := map[int]stageUse{}
	for i := range r.Warps[0].Accesses {
		q := panel.RequestOf(r.Trace, &r.Warps[0].Accesses[i])
		if q.Site.Op == access.Barrier {
			phases, now = append(phases, now), map[int]stageUse{}
		} else if q.Array != nil && q.Space == ptx.Shared && (q.Site.AsyncCopy || q.Site.Matrix) {
			stage := int(q.Addr[q.Mask.First()]-q.Array.Base) / stageBytes //nolint:gosec // within shared memory
			now[stage], stages = stageUse{now[stage].filled || q.Site.AsyncCopy, now[stage].read || q.Site.Matrix}, max(stages, stage+1)
		}
	}
	return phases, stages
}

// drawInFlight follows each stage of a cp.async pipeline from barrier to barrier.
func (s scene) drawInFlight(c canvas.Canvas) {
	const labelWidth, shown = 8, 5
	r := s.now()
	if r.stageBytes() == 0 {
		drawNothing(c, r, "has no cp.async between its first barriers")
		return
	}
	phases, stages := r.stageUses(r.stageBytes())
	c = caption(c, canvas.Warn.Text("┃"), canvas.Muted.Textf(" is a barrier. A stage has %s. Widths are not times.", widget.Bytes(r.stageBytes())))
	width, pitch, tiles := (c.W-labelWidth)/shown, min(max(c.H/max(stages, 1), 1), 8), 0
	holds := make([]int, stages) // the tile on its way to each, or 0
	for n, phase := range phases[:min(len(phases), shown)] {
		c.Sub(labelWidth+(n+1)*width-1, 0, 1, stages*pitch-1).Fill(canvas.Warn, "┃")
		for stage := range stages {
			cell := c.Sub(labelWidth+n*width, stage*pitch, width-1, max(pitch-1, 1))
			put(c, 0, stage*pitch+(cell.H-1)/2, canvas.Muted.Textf("stage %d", stage))
			switch {
			case phase[stage].filled:
				tiles++
				holds[stage] = tiles
				fillBox(cell, canvas.MatrixB, fmt.Sprint("fetch ", tiles))
			case phase[stage].read:
				fillBox(cell, canvas.Good, fmt.Sprint("multiply ", holds[stage]))
				holds[stage] = 0
			case holds[stage] > 0:
				fill(cell, canvas.MatrixB, "░", canvas.Plain.Text(" in flight "))
			}
		}
	}
}

// copyInstruction is one instruction's share of a pair of tiles.
type copyInstruction struct {
	array string
	bytes int
}

// copyInstructions lists the instructions by which the block fills one stage, and names their kind.
func (r *recording) copyInstructions() (all []copyInstruction, kind string) {
	for _, e := range r.firstCopies() {
		all = append(all, copyInstruction{e.Global, e.Shared[0].Bytes})
	}
	if len(all) > 0 {
		return all, "TMA copies, by one thread"
	}
	phase := min(r.stageBytes(), 1) // before its first barrier a pipeline fills several stages
	for warp := range r.Warps {
		if phases := r.phases(warp, ptx.Global); phase < len(phases) {
			for _, q := range phases[phase] {
				all = append(all, copyInstruction{q.Name(), q.Mask.Count() * q.Site.Width})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b copyInstruction) int { return strings.Compare(a.array, b.array) })
	return all, "requests, each with an address from every lane"
}

func (r *recording) firstCopies() (copies []*access.Event) {
	if r.ring != nil {
		for _, m := range r.ring.Steps {
			if m.Kind == access.CopyIn && m.Stage == 0 && m.Phase == 0 {
				copies = append(copies, m.Copies...)
			}
		}
	}
	return copies
}

// drawCopyInstructions gives each instruction that fills a stage an area for its bytes.
func (s scene) drawCopyInstructions(c canvas.Canvas) {
	const columnBytes = 1024
	for i, band := range rows(c, len(s.recordings)) {
		r, total := s.recordings[i], 0
		all, kind := r.copyInstructions()
		for _, one := range all {
			total += one.bytes
		}
		origin := widget.OriginOf(r.card)
		if r.ring != nil {
			origin = widget.OriginOf("")
		}
		body := widget.Section(band, r.name+": filling one stage", canvas.Muted.Text(widget.Bytes(total)+" "), origin.Span())
		put(body, 0, 0, canvas.Bold.Textf("%d ", len(all)), canvas.Plain.Text(kind))
		body = body.Sub(0, 1, body.W, min(body.H-2, 8)/2*2)
		scale, done := max(body.W/48, 1), 0
		for _, one := range all {
			colour, x := panel.Colour(&access.Array{Name: one.array}), done/columnBytes*scale
			if one.bytes >= 2*columnBytes {
				fillBox(body.Sub(x, 0, one.bytes/columnBytes*scale-1, body.H), colour, one.array)
			} else {
				body.Sub(x, done%columnBytes*body.H/columnBytes, 1, max(body.H/2-1, 1)).Fill(colour, "▌")
			}
			done += one.bytes
		}
	}
}

// view is the kernel's ring, as many steps after its first refill as the knob says.
func (s scene) view(c canvas.Canvas) (v ring.View, ok bool) {
	r := s.now()
	if r.ring == nil || len(r.ring.Steps) == 0 {
		drawNothing(c, r, "uses no TMA, mbarrier or wgmma")
		return v, false
	}
	s.knobSteps += r.ring.FirstRefill()
	return ring.View{Ring: r.ring, Now: s.position(len(r.ring.Steps))}, true
}

// explainStep says what happens at the step, labelled as simulated, and returns the room above.
func explainStep(c canvas.Canvas, v ring.View, most int) canvas.Canvas {
	const rows = 2
	above, below := c.SplitTop(min(c.H-rows, most), min(max(c.H-rows-most, 0), 1))
	widget.Lines(below, canvas.Wrap(c.W, append(canvas.Line{widget.OriginOf("").Span(), canvas.Plain.Text("  ")}, v.Explain(v.Now)...)...))
	return above
}

func (s scene) drawRing(c canvas.Canvas) {
	if v, ok := s.view(c); ok {
		_, stages := v.StageRows()
		if _, order := v.OrderRows(); c.H > stages+order+3 {
			v.DrawOrder(c.Sub(0, stages+4, c.W, order))
			c = c.Sub(0, 0, c.W, stages+3)
		}
		v.DrawStages(explainStep(c, v, stages))
	}
}

func (s scene) drawRoles(c canvas.Canvas) {
	if v, ok := s.view(c); ok {
		_, most := v.OrderRows()
		v.DrawOrder(explainStep(c, v, most))
	}
}

// blockTiles lists the tiles of C for which the block copies rows of A and columns of B.
func blockTiles(r *ring.Ring) (tiles []image.Rectangle) {
	var boxes []ring.Box
	for _, m := range r.Steps {
		if m.Kind != access.CopyIn {
			continue
		}
		if boxes = append(boxes, ring.Boxes(m.Copies)...); len(boxes) >= 2 {
			a, b := boxes[0], boxes[1]
			if tile := image.Rect(b.Min.X, a.Min.Y, b.Max.X, a.Max.Y); !tile.Empty() && !slices.Contains(tiles, tile) {
				tiles = append(tiles, tile)
			}
			boxes = nil
		}
	}
	return tiles
}

// drawBlockTiles marks, among all the tiles of C, those that the first block takes.
func (s scene) drawBlockTiles(c canvas.Canvas) {
	r := s.now()
	var own []image.Rectangle
	if r.ring != nil {
		own = blockTiles(r.ring)
	}
	if len(own) == 0 {
		drawNothing(c, r, "copies no tiles of A and B with the TMA")
		return
	}
	tile := own[0].Size()
	across, down := arith.Ceil(s.Size.N, tile.X), arith.Ceil(s.Size.M, tile.Y)
	body := widget.Section(c, fmt.Sprintf("C: %s tiles of %d×%d", lessons.Number(float64(across*down)), tile.Y, tile.X), widget.OriginOf("").Span())
	body = caption(body, canvas.Muted.Textf("The grid has %s. Block 0 takes the numbered tiles.", panel.Plural(r.grid.Count(), "block")))
	width, height := max(min(body.W/across, 8), 1), max(min(body.H/down, 5), 1)
	for y := range min(down, body.H) {
		for x := range min(across, body.W) {
			cell := body.Sub(x*width, y*height, width, height)
			if n := slices.IndexFunc(own, func(t image.Rectangle) bool { return t.Min == image.Pt(x*tile.X, y*tile.Y) }); n >= 0 {
				fillBox(cell, canvas.Good|canvas.Bold, fmt.Sprint(n+1))
			} else {
				cell.Fill(canvas.Faint, [...]string{"░", "▒"}[(x+y)%2])
			}
		}
	}
}
