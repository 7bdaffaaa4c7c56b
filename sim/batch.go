package sim

import (
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/internal/simd"
	"warpstep/sim/internal/simd/code"
)

// batch is neighbouring ops with, usually, a fast way to run them together.
type batch struct {
	ops []*op

	// Arithmetic has two programs. One writes every lane, which is right when the
	// inactive ones have left for good. The other spares them.
	unmasked, masked      *vectorProgram
	transfer, sameShapeAs *transfer
}

type vectorProgram struct {
	simd.Program
	ops []int // for each step, how many ops are complete before it
}

func (d *decoder) batch(ops []*op) []batch {
	var batches []batch
	for len(ops) > 0 {
		b, length := batch{transfer: ops[0].transfer}, 1
		switch {
		case isVector(ops[0]):
			for length < len(ops) && isVector(ops[length]) {
				length++
			}
			b.unmasked, b.masked = d.vectorProgram(ops[:length], false), d.vectorProgram(ops[:length], true)
			for _, o := range ops[:length] {
				o.vector.single = d.vectorProgram([]*op{{writes: o.writes, vector: o.vector}}, true)
			}
		case b.transfer != nil:
			for length < len(ops) && joins(ops[:length], ops[length]) {
				length++
			}
			b.transfer = d.join(ops[:length])
		}
		b.ops, ops = ops[:length], ops[length:]
		batches = append(batches, b)
	}
	return batches
}

func isVector(o *op) bool { return o.vector != nil }

var selects = map[simd.Kind]code.Code{simd.Predicate: code.SelectPredicate, simd.Word: code.Select32, simd.Long: code.Select64}

func (d *decoder) vectorProgram(ops []*op, masked bool) *vectorProgram {
	p := new(vectorProgram)
	for i, o := range ops {
		to, merges := o.writes[0], masked && !d.isTemporary(o.writes[0])
		result := to
		if merges || o.guard.Kind != 0 {
			result = d.temporary(forResult, to.Kind, 1)
		}
		p.Add(o.vector.code, result, o.vector.sources...)
		if chosen, other := result, to; o.guard.Kind != 0 {
			if o.negated {
				chosen, other = other, chosen
			}
			if !merges {
				result = to
			}
			p.Add(selects[to.Kind], result, chosen, other, o.guard)
		}
		if merges {
			p.Add(selects[to.Kind], to, result, to, d.active)
		}
		for len(p.ops) < p.Len() {
			p.ops = append(p.ops, i)
		}
	}
	return p
}

// compute runs an op by itself, on the warp's registers or on those of another world.
func (w *warp) compute(o *op, f simd.File, lanes access.Mask) {
	if isVector(o) && !w.block.slowPathOnly {
		if *f.Mask(w.frame.active) = lanes; o.vector.single.Run(f) == o.vector.single.Len() {
			return
		}
	}
	o.compute(f, lanes)
}

// isTemporary reports whether no inactive lane can have a value in the register.
func (f *function) isTemporary(r simd.Reg) bool {
	return f.FirstTemporary <= int(r.Slot) && int(r.Slot) < f.Slots
}

// joins reports whether an op can be part of one transfer with those before it.
func joins(before []*op, o *op) bool {
	first, next := before[0].transfer, o.transfer
	return next != nil && first.joinable && next.joinable && before[0].guard.Kind == 0 && o.guard.Kind == 0 &&
		first.space == next.space && first.address == next.address && first.size == next.size &&
		first.parts[0].Op == next.parts[0].Op && first.parts[0].Width == next.parts[0].Width &&
		!slices.Contains(before[len(before)-1].writes, first.address)
}

func (d *decoder) join(ops []*op) *transfer {
	if len(ops) == 1 {
		return ops[0].transfer
	}
	joined := *ops[0].transfer
	joined.index, joined.moves, joined.parts, joined.requests = d.newTransferIndex(), nil, nil, nil
	for _, o := range ops {
		t := o.transfer
		shift, part := t.offset-joined.offset, t.parts[0]
		part.Offset, part.Step = shift, part.Step+len(joined.requests)
		joined.parts = append(joined.parts, part)
		for _, move := range t.moves {
			joined.moves = append(joined.moves, simd.Move{Reg: move.Reg, Offset: move.Offset + int32(shift)})
		}
		for _, r := range t.requests {
			joined.requests = append(joined.requests, request{r.site, r.offset + shift})
		}
		joined.temporary = joined.temporary && t.temporary
	}
	return &joined
}

// runBatches runs the body of a segment.
func (w *warp) runBatches(batches []batch, lanes access.Mask) {
	ordinary := true // every transfer so far has fitted its memo
	for i := range batches {
		b, done := &batches[i], 0
		switch {
		case w.frame.taint.touches(b.ops):
		case b.unmasked != nil:
			p := b.unmasked
			if lanes != w.live {
				p, *w.frame.file.Mask(w.frame.active) = b.masked, lanes
			}
			steps := p.Run(w.frame.file)
			if steps == p.Len() {
				continue
			}
			done = p.ops[steps]
		case b.transfer != nil:
			known := ordinary && b.sameShapeAs != nil && w.patternCache[b.sameShapeAs.index].sameShape(&w.patternCache[b.transfer.index])
			if active := w.guarded(b.ops[0], lanes); active == 0 || w.transferByPattern(b.transfer, active, known) {
				continue
			}
		}
		ordinary = ordinary && b.transfer == nil
		w.runOps(b.ops[done:], lanes)
	}
}

// What ops cost against a block's budget, in rough proportion to their time.
const (
	vectorCost   = 1
	transferCost = 2
	lanewiseCost = 16
	segmentCost  = 4
)

func costOf(ops []*op) int64 {
	cost := int64(segmentCost)
	for _, o := range ops {
		switch {
		case isVector(o):
			cost += vectorCost
		case o.transfer != nil:
			cost += transferCost
		default:
			cost += lanewiseCost
		}
	}
	return cost
}
