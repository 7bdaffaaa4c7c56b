package watch

import (
	"slices"

	"warpstep/visual/internal/canvas"
)

// part is a panel in a stack. It gets its least rows, and of the rest a share, up to its most.
type part struct {
	least, share, most int
	draw               func(canvas.Canvas)
}

const unlimited = 1 << 16

// stack draws panels one under another, with blank rows between them if there
// is room. Short of room it drops the last ones.
func stack(c canvas.Canvas, parts ...part) {
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.draw == nil })
	rows, spare := []int{}, c.H
	for _, p := range parts {
		if spare < p.least {
			break
		}
		rows, spare = append(rows, p.least), spare-p.least
	}
	gap := 0
	if spare > len(rows) {
		gap, spare = 1, spare-len(rows)+1
	}
	for before := -1; spare > 0 && spare != before; {
		before = spare
		for i := range rows {
			more := min(parts[i].share, parts[i].most-rows[i], spare)
			rows[i], spare = rows[i]+more, spare-more
		}
	}
	for i := range rows {
		var top canvas.Canvas
		top, c = c.SplitTop(rows[i], gap)
		parts[i].draw(top)
	}
}

// when drops a part unless the condition holds.
func (p part) when(condition bool) part {
	if !condition {
		return part{}
	}
	return p
}

// rows fixes a part's height.
func (p part) rows(rows int) part {
	p.least, p.most = rows, rows
	return p
}

// beside puts another panel, of a given width, to a part's right.
func (p part) beside(width int, draw func(canvas.Canvas)) part {
	left := p.draw
	p.draw = func(c canvas.Canvas) {
		first, second := c.SplitLeft(c.W-width-columnGap, columnGap)
		left(first)
		draw(second)
	}
	return p
}
