package panel

import (
	"cmp"
	"math/bits"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

const (
	sectorsPerLine = access.LineBytes / access.SectorBytes
	wordsPerSector = access.SectorBytes / access.BankBytes
)

// sector is 32 bytes that a request fetches.
type sector struct {
	addr  uint64
	used  uint32 // a bit for each byte
	lanes access.Mask
}

func (s sector) line() uint64 { return s.addr / access.LineBytes }

// bytesOf has a bit for each byte of its sector that the lane uses.
func (r Request) bytesOf(lane int) uint32 {
	return (1<<r.Site.Width - 1) << (r.Addr[lane] % access.SectorBytes)
}

// sectors lists the request's sectors by address.
func (r Request) sectors() []sector {
	sectors := make([]sector, 0, access.WarpSize)
	for lane := range r.Mask.Lanes() {
		addr := r.Addr[lane] &^ (access.SectorBytes - 1)
		i, found := slices.BinarySearchFunc(sectors, addr, func(s sector, addr uint64) int { return cmp.Compare(s.addr, addr) })
		if !found {
			sectors = slices.Insert(sectors, i, sector{addr: addr})
		}
		sectors[i].used |= r.bytesOf(lane)
		sectors[i].lanes |= 1 << lane
	}
	return sectors
}

// cacheLines gives the index of the first sector in each cache line.
func cacheLines(sectors []sector) (firsts []int) {
	for i, s := range sectors {
		if i == 0 || s.line() != sectors[i-1].line() {
			firsts = append(firsts, i)
		}
	}
	return firsts
}

func usedBytes(sectors []sector) (used int) {
	for _, s := range sectors {
		used += bits.OnesCount32(s.used)
	}
	return used
}

// DrawSectors shows the cache lines that a global request reaches, the sectors
// fetched of each and the bytes used. Short of room, it shows the sectors alone.
func (r Request) DrawSectors(c canvas.Canvas) {
	sectors := r.sectors()
	used, fetched := usedBytes(sectors), r.Cost().Actual*access.SectorBytes // more than the sectors drawn, where a copy fetches some twice
	note := canvas.Line{
		CostSpan(r.Access),
		canvas.Muted.Textf(" in %s · %d of %d bytes used", Plural(len(cacheLines(sectors)), "line"), used, fetched),
	}
	if note.Width()+len(r.title("Sectors")) >= c.W {
		note = canvas.Line{note[0], canvas.Muted.Textf(" · %d%% used", 100*used/max(fetched, 1))}
	}
	body := widget.Section(c, r.title("Sectors"), note...)
	if len(sectors) == 0 {
		return
	}
	rows := r.drawCacheLines(body, sectors)
	if rows == 0 {
		rows = r.drawPacked(body, sectors)
	}
	if colour := Colour(r.Array); rows < body.H {
		DrawKeys(body.Sub(0, 0, body.W, rows+2), Key(colour, "■", "used"), Key(canvas.Faint, "□", "fetched, unused"),
			Key(canvas.Faint, "·", "not fetched"), Key(colour, "▪", "partly used"))
	}
}

// drawCacheLines draws whole lines at the largest scale that fits, and returns
// the rows used, or 0 if none fits.
func (r Request) drawCacheLines(c canvas.Canvas, sectors []sector) int {
	firsts := cacheLines(sectors)
	labelWidth := 0
	for _, first := range firsts {
		labelWidth = max(labelWidth, canvas.Width(r.lineName(sectors[first]))+1)
	}
	for _, cells := range []int{24, 16, 8} {
		width := labelWidth + sectorsPerLine*(cells+2)
		columns := (c.W + 1) / width
		if columns*c.H < len(firsts) {
			continue
		}
		pitch := 1
		if 2*len(firsts) <= c.H {
			pitch = 2 // room to name the lanes under each sector
		}
		rows := arith.Ceil(len(firsts), arith.Ceil(len(firsts), c.H))
		for i, first := range firsts {
			line := c.Sub(i/rows*width, i%rows*pitch, width, pitch)
			line.Text(0, 0, canvas.Muted, r.lineName(sectors[first]))
			r.drawCacheLine(line.From(labelWidth, 0), sectors, first, cells)
		}
		return rows * pitch
	}
	return 0
}

// lineName is the first element of the sector's cache line.
func (r Request) lineName(s sector) string {
	if start := s.line() * access.LineBytes; r.Array == nil || r.Array.Holds(r.Space, start) {
		return r.elementName(start)
	}
	return "outside"
}

func (r Request) drawCacheLine(c canvas.Canvas, sectors []sector, first, cells int) {
	slot := func(i int) canvas.Canvas { return c.Sub(i*(cells+2), 0, cells+1, c.H) }
	for i := range sectorsPerLine {
		slot(i).Row(0).From(1, 0).Fill(canvas.Faint, "·")
	}
	for i := first; i < len(sectors) && sectors[i].line() == sectors[first].line(); i++ {
		r.drawSector(slot(int(sectors[i].addr/access.SectorBytes%sectorsPerLine)), sectors[i], i) //nolint:gosec // below 4
	}
}

// drawPacked draws only the fetched sectors, side by side, and returns the rows used.
func (r Request) drawPacked(c canvas.Canvas, sectors []sector) int {
	cells := wordsPerSector
	for cells > 1 && (c.W+1)/(cells+2)*c.H < len(sectors) {
		cells /= 2
	}
	columns := max((c.W+1)/(cells+2), 1)
	for i, s := range sectors {
		r.drawSector(c.Sub(i%columns*(cells+2), i/columns, cells+1, 1), s, i)
	}
	return arith.Ceil(len(sectors), columns)
}

// drawSector draws the sector's letter, then a mark for each word, or for several if the canvas is narrow.
func (r Request) drawSector(c canvas.Canvas, s sector, index int) {
	if c.W < 2 || c.H < 1 {
		return
	}
	marks := min(c.W-1, wordsPerSector)
	colour, markBytes, pitch := Colour(r.Array), access.SectorBytes/marks, (c.W-1)/marks
	var highlighted uint32
	if r.selected(s.lanes) {
		highlighted = r.bytesOf(r.Lane)
	}
	c.Set(0, 0, canvas.Muted, letter(index))
	for i := range marks {
		bytes := uint32(1<<markBytes-1) << (i * markBytes)
		style, glyph := colour.On(colour), "■"
		switch {
		case bytes&highlighted != 0:
			style, glyph = laneStyle, laneGlyph
		case bytes&s.used == 0:
			style, glyph = canvas.Faint.On(colour), "□"
		case bytes&s.used != bytes:
			glyph = "▪"
		}
		c.Sub(1+i*pitch, 0, pitch, 1).Fill(style, " ")
		c.Set(1+i*pitch+(pitch-1)/2, 0, style, glyph)
	}
	if c.H > 1 {
		drawLaneNames(c.From(1, 1), s.lanes)
	}
	r.pick(c, s.lanes)
}

func drawLaneNames(c canvas.Canvas, lanes access.Mask) {
	noun := "lanes "
	switch {
	case c.W < len("lanes 24–31"):
		noun = ""
	case lanes.Count() == 1:
		noun = "lane "
	}
	c.Fit(0, 0, canvas.Muted.Text(noun+laneRange(lanes)))
}
