package sim

import (
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/memory"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

// cacheEntry is what a warp remembers of its last run of a transfer.
type cacheEntry struct {
	*pattern
	bias uint64 // from the first lane's register to its offset in the array

	// The pattern's bytes at this position were all written, and still are unless
	// the block has erased some since.
	writtenAt, writtenVersion int
}

// transferByPattern is the fast path of a transfer. If anything is out of the
// ordinary it returns false, having changed nothing that matters.
// With fits, the addresses are known to have the shape that they had last time.
func (w *warp) transferByPattern(t *transfer, lanes access.Mask, fits bool) bool {
	m, f := &w.patternCache[t.index], w.frame.file
	var first uint64
	if fits {
		first = m.template.First(f)
	} else if m.pattern != nil && m.mover.Lanes == lanes {
		first, fits = m.template.Matches(f)
	}
	if !fits || !m.inBounds(first) {
		if first = f.Lane(t.address, lanes.First()); inStack(t.space, first+uint64(t.offset)) {
			m.pattern = nil
			return w.transferOnStacks(t, lanes)
		}
		if !w.lookUpPattern(m, t, first, lanes) || !m.inBounds(first) {
			return false
		}
	}
	p, offset := m.pattern, int(first+m.bias)
	address := p.array.Base + uint64(offset)
	switch {
	case address&p.misaligned != 0:
		return false
	case p.unchecked:
		w.block.races.Tick(w.index, len(t.parts))
		w.gather(m, offset)
	case len(t.parts) > 0 && !w.moveByPattern(m, p.Start+offset):
		return false
	}
	if p.array.Space != ptx.Const {
		if w.block.launch.Trace != nil {
			w.recordPattern(p, address)
		}
		p.hits[address%access.SectorBytes]++
		w.steps += len(t.requests)
	}
	return true
}

func (m *cacheEntry) sameShape(other *cacheEntry) bool {
	return m.pattern != nil && other.pattern != nil && m.shape == other.shape
}

// inBounds reports whether all lanes are in the array, given the first one's register.
func (m *cacheEntry) inBounds(first uint64) bool {
	offset := int(first + m.bias)
	return m.least <= offset && offset <= m.most
}

func (w *warp) gather(m *cacheEntry, at int) {
	p, stride := m.pattern, at-m.writtenAt // most loops take even strides
	m.writtenAt = at
	p.mover.Gather(w.frame.file, p.array.store.Data, at, stride, p.transfer.temporary || p.mover.Lanes == w.live)
}

// lookUpPattern finds the pattern for the lanes' addresses, unless the transfer must be plain.
func (w *warp) lookUpPattern(m *cacheEntry, t *transfer, register uint64, lanes access.Mask) bool {
	a, address := w.resolve(t.space, register+uint64(t.offset), lanes.First())
	if a == nil || t.patternless(a) {
		return false
	}
	p := w.block.patternOf(t, a, w.frame.file, lanes)
	*m = cacheEntry{pattern: p, bias: address - a.Base - register}
	return p != nil
}

func (w *warp) moveByPattern(m *cacheEntry, at int) bool {
	p, b, f := m.pattern, w.block, w.frame.file
	t, a, in := p.transfer, p.array, p.Parts[0].Instruction
	checked := a.tracker != nil || a.Space == ptx.Shared
	written := a.store.Written == nil || a.allWrittenAt == b.writtenVersion || m.writtenAt == at && m.writtenVersion == b.writtenVersion
	tainted := !written && in.Op == access.Load && !p.Within(a.store.Written, at) && w.tracksAnyTaint(p)
	switch {
	case !p.Aligned:
		return false
	case b.copies.count > 0 && a.Space == ptx.Shared && p.OverlapsSet(b.copies.inFlight, at):
		return false
	case len(b.pendingAsyncOps) > 0 && a.Space == ptx.Shared && b.mayConflictWithAsync(in.Op, p.Moved(at)):
		return false
	case in.Op == access.Store && !checked:
		return false
	case tainted && (len(t.parts) > 1 || !t.canScatter()):
		return false
	case t.length.Kind != 0 && !allLanesHold(f, t.length, p.mover.Lanes, uint64(in.Width)):
		return false
	case !checked:
		b.races.Tick(w.index, len(t.parts))
	case !b.races.CheckPattern(&p.Pattern, a.tracker, w.index, at, w.steps):
		return false
	}
	for i := 0; a.footprint != nil && i < len(p.Runs); i++ {
		a.record(in.Op, p.Runs[i].Moved(at))
	}
	if tainted {
		w.loadTainted(p, at)
		return true
	}
	if m.writtenVersion = b.writtenVersion; in.Op == access.Load {
		w.gather(m, at)
		return true
	}
	m.writtenAt = at
	p.mover.Scatter(f, a.store.Data, at)
	for i := 0; i < len(p.Runs) && (!written || b.unfenced != nil); i++ {
		b.noteStore(a, p.Runs[i].Moved(at))
	}
	if in.Unit == check.CpAsync {
		w.startCopy(&p.Pattern, at)
	}
	return true
}

func (w *warp) tracksAnyTaint(p *pattern) bool {
	return slices.ContainsFunc(p.Parts, func(part check.Part) bool { return w.tracksTaint(part.Instruction, p.Array) })
}

// loadTainted makes a load of which some bytes are unwritten.
func (w *warp) loadTainted(p *pattern, at int) {
	part := p.Parts[0]
	for lane := range p.mover.Lanes.Lanes() {
		span := memory.Span{High: part.Width}.Moved(at + int(p.mover.Offsets[lane]))
		e := w.event(part.Instruction, lane, p.array, p.array.addressAt(span.Low))
		e.Thread.Step = max(0, w.steps+part.Step)
		w.loadLane(p.transfer, lane, p.array.store, span, &e)
	}
}

func allLanesHold(f simd.File, r simd.Reg, lanes access.Mask, value uint64) bool {
	var values simd.Column
	f.Read(r, &values)
	for lane := range lanes.Lanes() {
		if values[lane] != value {
			return false
		}
	}
	return true
}
