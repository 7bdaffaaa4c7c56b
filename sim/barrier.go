package sim

import (
	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
	"warpstep/sim/tensor"
)

// barrier is a decoded bar or barrier.
type barrier struct {
	number, threads simd.Reg // threads is none for the whole block
	// aligned says that all threads must wait at this very instruction, as
	// __syncthreads demands.
	aligned     bool
	arriveOnly  bool // bar.arrive
	inWarpgroup bool // it is the implicit one of a warp's group of four

	result, vote simd.Reg
	reduce       func(votes, threads int) uint64
}

// arrival is a warp at a barrier.
type arrival struct {
	warp    *warp
	op      *op
	frame   *frame
	segment int
	lanes   access.Mask
	threads int // that the barrier waits for, or 0 for all
	votes   int
}

const (
	barriers      = 16
	maxWarpgroups = 8
)

var reductions = map[string]func(votes, threads int) uint64{
	"popc": func(votes, _ int) uint64 { return uint64(votes) },
	"and":  func(votes, threads int) uint64 { return arith.Bit(votes == threads) },
	"or":   func(votes, _ int) uint64 { return arith.Bit(votes > 0) },
}

func (d *decoder) barrier() {
	if d.in.Has("warp") {
		d.syncWarp()
		return
	}
	d.allow("cta sync arrive red aligned popc and or")
	b, operands := &barrier{aligned: d.in.Mnemonic == "bar" || d.in.Has("aligned"), arriveOnly: d.in.Has("arrive")}, d.in.Operands
	if d.in.Has("red") && d.require(len(operands) >= 3) {
		b.result, b.vote = d.destination(operands[0], d.in.Type()), d.source(operands[len(operands)-1], ptx.Pred)
		b.reduce, operands = pick(d, reductions), operands[1:len(operands)-1]
	}
	if !d.require(len(operands) == 1 || len(operands) == 2) || !d.require(len(d.in.Requests) == 1) {
		return
	}
	if b.number = d.source(operands[0], ptx.U32); len(operands) == 2 {
		b.threads = d.source(operands[1], ptx.U32)
	}
	d.emitBarrier(b)
}

func (d *decoder) emitBarrier(b *barrier) {
	o := d.emit(&op{barrier: b, writes: []simd.Reg{b.result}, terminator: fallThrough})
	o.terminator = func(_ *warp, p *path) { p.waitsAt = o }
}

// pick returns the entry of a table that one of the modifiers names.
func pick[T any](d *decoder, table map[string]T) (entry T) {
	for _, modifier := range d.in.Modifiers {
		if entry, ok := table[modifier]; ok {
			return entry
		}
	}
	d.fail()
	return entry
}

// arrive takes a warp all of whose lanes wait to the barrier.
func (w *warp) arrive() {
	b, first := w.block, w.paths[0]
	o, lane := first.waitsAt, first.lanes.First()
	number := first.frame.file.Lane(o.barrier.number, lane) % barriers
	threads, votes := int(first.frame.file.Lane(o.barrier.threads, lane)), 0
	for _, p := range w.paths {
		if other := p.waitsAt; other != o && (o.barrier.aligned || other.barrier.aligned) {
			here, there := distinguishingLines(o, other)
			b.stop().DivergentBarrier(w.group(here, first.lanes), w.group(there, p.lanes))
			return
		}
		if vote := p.waitsAt.barrier.vote; vote.Kind != 0 {
			w.frame = p.frame
			w.checkUse(p.waitsAt, vote, p.lanes, check.Branches)
			votes += (*p.frame.file.Mask(vote) & p.lanes).Count()
		}
		p.lastAccess = nil
	}
	if o.barrier.inWarpgroup {
		number, threads = uint64(barriers+w.index/tensor.WarpsPerGroup), tensor.WarpsPerGroup*access.WarpSize
	} else if w.steps++; b.launch.Trace != nil {
		w.record(&access.Access{Site: o.Requests[0].Site, Mask: w.live}, w.steps-1)
	}
	b.barrierEvents++
	b.arrivals[number] = append(b.arrivals[number], arrival{})
	a := &b.arrivals[number][len(b.arrivals[number])-1] // filled in place, which is far quicker than a copy
	a.warp, a.op, a.frame, a.segment, a.lanes, a.threads, a.votes = w, o, first.frame, first.segment, w.live, threads, votes
	if o.barrier.arriveOnly {
		w.release(w.live)
	} else {
		w.waiting, w.yields = true, true // even if it is the last to come, so that warps keep their order
	}
	b.releaseBarrier(int(number))
}

// releaseBarrier releases a barrier, if all whom it waits for have come.
func (b *block) releaseBarrier(number int) {
	arrivals := b.arrivals[number]
	if len(arrivals) == 0 || b.err != nil {
		return
	}
	if threads := arrivals[0].threads; threads == 0 && len(arrivals) < b.liveWarps || len(arrivals)*access.WarpSize < threads {
		return
	}
	if arrivals[0].threads == 0 {
		b.checkBarrierDivergence(arrivals)
		b.races.Barrier()
		b.noteFullyWrittenArrays()
		b.returned, b.exitedGroups = b.exited, b.exitedGroups[:0]
	} else {
		var warps access.Mask
		for _, a := range arrivals {
			warps |= 1 << a.warp.index
		}
		b.races.SyncWarps(warps)
	}
	votes, threads := 0, 0
	for i := range arrivals {
		votes, threads = votes+arrivals[i].votes, threads+arrivals[i].lanes.Count()
	}
	for i := range arrivals {
		if a := &arrivals[i]; !a.op.barrier.arriveOnly {
			a.warp.waiting = false
			for _, p := range a.warp.paths {
				p.takeVotes(votes, threads)
			}
			a.warp.release(a.lanes)
		}
	}
	b.arrivals[number] = arrivals[:0]
}

func (p *path) takeVotes(votes, threads int) {
	if b := p.waitsAt.barrier; b.reduce != nil {
		for lane := range p.lanes.Lanes() {
			p.frame.file.SetLane(b.result, lane, b.reduce(votes, threads))
		}
		p.frame.clearTaint(p.waitsAt, p.lanes)
	}
}
