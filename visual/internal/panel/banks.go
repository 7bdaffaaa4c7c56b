package panel

import (
	"slices"
	"strconv"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// wavefront is one pass through shared memory, in which each bank serves one word.
type wavefront struct {
	banks    [access.Banks]access.Mask // the lanes whose word starts there
	conflict bool                      // only a bank conflict made it necessary
}

func bankOf(addr uint64) int { return int(addr / access.BankBytes % access.Banks) } //nolint:gosec // below 32

// wavefronts assigns the lanes of each group to wavefronts. Lanes that want the same
// word share one, unless they are serialized.
func (r Request) wavefronts() (all []wavefront) {
	for _, group := range r.Groups() {
		first := len(all)
		for lane := range group.Lanes() {
			bank, word := bankOf(r.Addr[lane]), r.Addr[lane]/access.BankBytes
			wave := slices.IndexFunc(all[first:], func(w wavefront) bool {
				return w.banks[bank] == 0 || !r.serializes() && r.Addr[w.banks[bank].First()]/access.BankBytes == word
			})
			if wave < 0 {
				wave = len(all) - first
				all = append(all, wavefront{conflict: wave > 0})
			}
			all[first+wave].banks[bank] |= 1 << lane
		}
	}
	return all
}

// serializes reports whether lanes that want the same word are served one by one.
func (r Request) serializes() bool { return r.Site.Op == access.Atomic && !r.Site.Aggregated }

// DrawBanks stacks a shared request's lanes on the banks, a row for each wavefront.
func (r Request) DrawBanks(c canvas.Canvas) {
	cost, waves := r.Cost(), r.wavefronts()
	verdict := " · no conflict"
	if cost.Actual > cost.Ideal {
		verdict = " · " + strconv.Itoa(cost.Ideal) + " without conflicts"
	}
	if r.Site.CompareAndSwap {
		verdict = ", two a row" + verdict
	}
	body := widget.Section(c, r.title("Banks"), CostSpan(r.Access), canvas.Muted.Text(verdict))
	if body.H < 2 {
		return
	}
	s, highlighted := newStrip(body), NoLane
	if r.selected(r.Mask) {
		highlighted = bankOf(r.Addr[r.Lane])
	}
	s.ruler(body, "bank", highlighted)
	rows := body.From(0, 1)
	shown := len(waves)
	if shown > rows.H {
		shown = rows.H - 1
		r.drawDepths(rows.Row(shown), s, waves[shown:])
	}
	for y, w := range waves[:shown] {
		s.label(rows, y, "wave "+letter(y), letter(y))
		r.drawWavefront(rows.Row(y), s, w)
	}
	if colour := Colour(r.Array); len(waves) < rows.H {
		several := "broadcast to several"
		if r.Site.Op != access.Load {
			several = "shared by several"
		}
		DrawKeys(rows.Sub(0, 0, rows.W, shown+2), Key(colour, "■", "a lane's word"),
			Key(colour|canvas.Reverse, "*", several), Key(canvas.Bad, "!", "replayed for a conflict"))
	}
}

func (r Request) drawWavefront(c canvas.Canvas, s strip, w wavefront) {
	for bank := range access.Banks {
		s.cell(c, bank, 1, 0).Set(0, 0, canvas.Faint, "·")
	}
	style, words := Colour(r.Array), arith.Ceil(r.Site.Width, access.BankBytes)
	if w.conflict {
		style = canvas.Bad
		c.Set(s.left-1-min(s.left/laneLabelWidth, 1), 0, canvas.Bad|canvas.Bold, "!")
	}
	for bank, lanes := range w.banks {
		if lanes != 0 {
			r.drawWord(s.cell(c, bank, words, 0), lanes, style|canvas.Reverse)
		}
	}
}

// drawWord draws a tile across the banks that some lanes read, with a gap after it.
func (r Request) drawWord(c canvas.Canvas, lanes access.Mask, style canvas.Style) {
	r.pick(c, lanes)
	c.Fill(canvas.Plain, " ")
	tile := c.Sub(0, 0, max(c.W-1, 1), 1)
	names := []string{laneRange(lanes)}
	if lanes.Count() > 1 {
		names = []string{"*" + names[0], "*"}
	}
	switch {
	case r.selected(lanes):
		style, names = laneStyle, []string{laneGlyph + names[0], laneGlyph + names[len(names)-1], laneGlyph}
	case tile.W == 1 && lanes.Count() == 1:
		style, names = style&^canvas.Reverse, []string{"■"}
	}
	tile.Fill(style, " ")
	widget.FirstThatFits(tile, style, names...)
}

// drawDepths sums up the wavefronts that have no row: how many more words each bank serves.
func (r Request) drawDepths(c canvas.Canvas, s strip, waves []wavefront) {
	s.label(c, 0, "+"+strconv.Itoa(len(waves))+" more", "+"+strconv.Itoa(len(waves)), "+")
	for bank := range access.Banks {
		depth, style := 0, canvas.Muted
		for _, w := range waves {
			if lanes := w.banks[bank]; lanes != 0 {
				depth++
				if w.conflict {
					style = canvas.Bad | canvas.Bold
				}
			}
		}
		if depth > 0 {
			s.cell(c, bank, 2, 0).Fit(0, 0, style.Text(strconv.Itoa(depth)))
		}
	}
}
