package sim

import (
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/memory"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

// A cp.async moves its bytes at once, which is one of the things that a GPU may
// do. They then count as in flight, and off limits, until their thread waits.

// asyncCopy is some lanes' copy that has not been waited for.
type asyncCopy struct {
	pattern *check.Pattern
	at      int
	age     int // commits since it started
}

// copiesInFlight sums up the copies of a block's warps.
type copiesInFlight struct {
	count    int
	inFlight memory.Bits
	raced    int // accesses that ran into one
}

// A kernel that never waits runs into its copies at every access, and their list never
// shrinks. So after this many such accesses a block takes its copies for complete.
const maxRacedCopies = 1 << 12

func (d *decoder) asyncCopy() {
	switch {
	case d.in.Has("bulk"):
		d.bulk()
	case d.in.Has("mbarrier"):
		d.arriveAfterCopies()
	case d.in.Has("commit_group"):
		d.allow("async commit_group")
		d.emit(&op{effect: (*warp).commitCopies})
	case d.in.Has("wait_all"):
		d.allow("async wait_all")
		d.emit(&op{effect: func(w *warp, lanes access.Mask) { w.awaitCopies(lanes, -1) }})
	case d.in.Has("wait_group"):
		d.allow("async wait_group")
		newest := d.immediate(0)
		d.emit(&op{effect: func(w *warp, lanes access.Mask) { w.awaitCopies(lanes, newest) }})
	default:
		d.startCopy()
	}
}

func (d *decoder) startCopy() {
	if d.allow("async ca cg shared shared::cta global L2::*"); d.failure != "" {
		return
	}
	size := d.operand(2)
	if !d.require(size.Kind == ptx.Integer && slices.Contains([]uint64{4, 8, 16}, size.Bits) && len(d.in.Requests) > 0) {
		return
	}
	if len(d.in.Requests) == 2 {
		d.countCopyAlignment(d.in.Requests[0], d.in.Requests[1])
	}
	words := d.scratchWords(int(size.Bits) / 4)
	load := d.newTransfer(access.Load, ptx.Global, d.operand(1), 4, words)
	if hints := int(arith.Bit(d.in.Has("L2::cache_hint"))); len(d.in.Operands)-hints == 4 {
		load.length = d.copyLength(d.operand(3), size.Bits)
	}
	last := len(d.in.Requests) - 1
	load.joinable, load.parts[0].ElementBytes = false, 4
	d.emitTransfer(load, d.in.Requests[:last])

	store := d.newTransfer(access.Store, ptx.Shared, d.operand(0), 4, words)
	store.joinable, store.parts[0].Unit, store.parts[0].ElementBytes = false, check.CpAsync, 4
	d.emitTransfer(store, d.in.Requests[last:])
}

func (d *decoder) scratchWords(count int) []simd.Reg {
	words := make([]simd.Reg, count)
	for i := range words {
		words[i] = d.temporary(forData, simd.Word, i)
	}
	return words
}

// copyLength decodes the bytes to read, or a predicate that says to read none.
func (d *decoder) copyLength(o ptx.Operand, size uint64) simd.Reg {
	if o.Kind != ptx.InReg || d.Types[o.Reg] != ptx.Pred {
		return d.source(o, ptx.U32)
	}
	length := d.temporary(forSource, simd.Word, 1)
	d.emitLanewise(length, d.source(o, ptx.Pred), simd.Reg{}, func(ignore, _ uint64) uint64 { return size * (1 - ignore) })
	return length
}

func (w *warp) startCopy(p *check.Pattern, at int) {
	if w.block.copies.raced >= maxRacedCopies {
		return
	}
	w.copies = append(w.copies, asyncCopy{pattern: p, at: at})
	w.block.copies.count++
	for _, run := range p.Runs {
		w.block.copies.inFlight.Add(run.Moved(at))
	}
}

func (w *warp) startLaneCopy(t *transfer, lane int, a *array, span memory.Span) {
	w.startCopy(partOfPattern(&check.Pattern{Shape: new(simd.Shape), Parts: t.parts, Array: &a.Array, Start: a.start}, 1<<lane), span.Low)
}

// partOfPattern is a copy's pattern for some of its lanes.
func partOfPattern(whole *check.Pattern, lanes access.Mask) *check.Pattern {
	part := *whole
	part.Shape = &simd.Shape{Lanes: lanes, Offsets: whole.Shape.Offsets}
	part.Footprint = memory.FootprintOf(part.Shape, []int{0}, part.Parts[0].Width)
	return &part
}

// splitCopies splits any copy that only some of the lanes belong to. The list stays
// in order of age, since a finding names the oldest copy in the way.
func (w *warp) splitCopies(lanes access.Mask) {
	for i, c := range slices.Backward(w.copies) {
		if own := c.pattern.Shape.Lanes; own&lanes != 0 && own&^lanes != 0 {
			w.copies[i].pattern, c.pattern = partOfPattern(c.pattern, own&lanes), partOfPattern(c.pattern, own&^lanes)
			w.copies = slices.Insert(w.copies, i, c)
			w.block.copies.count++
		}
	}
}

func (w *warp) commitCopies(lanes access.Mask) {
	w.splitCopies(lanes)
	for i := range w.copies {
		if w.copies[i].pattern.Shape.Lanes&lanes != 0 {
			w.copies[i].age++
		}
	}
}

// awaitCopies completes the lanes' copies, but for their newest groups.
func (w *warp) awaitCopies(lanes access.Mask, newest int) {
	w.splitCopies(lanes)
	b := w.block
	w.copies = slices.DeleteFunc(w.copies, func(c asyncCopy) bool {
		if c.pattern.Shape.Lanes&lanes == 0 || c.age <= newest {
			return false
		}
		b.races.LogStores(c.pattern, w.index, c.at, w.steps)
		b.copies.count--
		for _, run := range c.pattern.Runs {
			b.copies.inFlight.Remove(run.Moved(c.at))
		}
		return true
	})
	b.races.Tick(w.index, 1)
}

// reportMissingWait finds the copy that an access has run into.
func (b *block) reportMissingWait(e *check.Event, span memory.Span) {
	defer b.countRacedCopy()
	for i := range b.warps {
		for _, c := range b.warps[i].copies {
			in := c.pattern.Parts[0].Instruction
			if !span.Overlaps(c.pattern.Moved(c.at)) {
				continue
			}
			for lane := range c.pattern.Shape.Lanes.Lanes() {
				if low := c.at + int(c.pattern.Shape.Offsets[lane]); low < span.High && span.Low < low+in.Width {
					b.report.MissingWait(*e, in, b.warps[i].thread(lane))
					return
				}
			}
		}
	}
}

func (b *block) countRacedCopy() {
	if b.copies.raced++; b.copies.raced < maxRacedCopies {
		return
	}
	for i := range b.warps {
		b.warps[i].copies = b.warps[i].copies[:0]
	}
	b.copies.count = 0
	clear(b.copies.inFlight)
}
