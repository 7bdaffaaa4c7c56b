package sim

import (
	"warpstep/sim/access"
	"warpstep/sim/internal/simd"
	"warpstep/sim/lower"
	"warpstep/sim/ptx"
)

// A cp.async's load and store are counted apart, as any others are. What they
// cost beyond that, for how they line up, is added here.

// copySide is a copy's load or store.
type copySide struct {
	request
	space   ptx.Space
	address simd.Reg
}

// copyAlignment is all that the cost of a copy depends on. Nearly every copy repeats one.
type copyAlignment [2]struct {
	tallyKey
	shape simd.Shape
	start uint64 // of the first lane, within its line
}

// countCopyAlignment adds the op that notes how a copy's load lines up with its store.
func (d *decoder) countCopyAlignment(load, store lower.Request) {
	var sides [2]copySide
	for i, r := range []lower.Request{load, store} {
		base, offset := d.address(r.Address)
		sides[i] = copySide{request{r.Site, offset}, r.Space, base}
	}
	reading := d.requestGuard(load)
	d.emit(&op{reads: []simd.Reg{sides[0].address, sides[1].address, reading}, effect: func(w *warp, lanes access.Mask) {
		taking := [2]access.Mask{lanes, lanes}
		if reading.Kind != 0 {
			taking[0] &= *w.frame.file.Mask(reading)
		}
		if taking[0] != 0 {
			w.noteCopyAlignment(&sides, taking)
		}
	}})
}

func (w *warp) noteCopyAlignment(sides *[2]copySide, lanes [2]access.Mask) {
	var key copyAlignment
	for i, side := range sides {
		f, first := w.frame.file, lanes[i].First()
		a, address := w.resolve(side.space, f.Lane(side.address, first)+uint64(side.offset), first)
		shape, near := f.ShapeOf(side.address, lanes[i])
		if !near {
			return
		}
		key[i].tallyKey, key[i].shape, key[i].start = tallyKey{side.site, side.space, a}, shape, address%access.LineBytes
	}
	if w.block.copyAlignments[key]++; len(w.block.copyAlignments) == maxPatterns {
		w.block.countCopyAlignments()
	}
}

// countCopyAlignments prices the line-ups that were noted, and forgets them.
func (b *block) countCopyAlignments() {
	for key, hits := range b.copyAlignments {
		var made [2]access.Access
		var unpaired [2]int
		for i, side := range &key {
			made[i] = access.Access{Site: side.site, Space: side.space, Mask: side.shape.Lanes}
			for lane, offset := range side.shape.Offsets {
				made[i].Addr[lane] = 1<<32 + side.start + uint64(offset)
			}
			unpaired[i] = made[i].Cost().Actual
		}
		access.Pair(&made[0], &made[1])
		for i, side := range &key {
			totals := b.tallies[side.tallyKey]
			totals.Cost += hits * int64(made[i].Cost().Actual-unpaired[i])
			b.tallies[side.tallyKey] = totals
		}
	}
	clear(b.copyAlignments)
}
