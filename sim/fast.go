package sim

import (
	"unique"

	"warpstep/sim/access"
	"warpstep/sim/check"
	"warpstep/sim/memory"
	"warpstep/sim/ptx"
	"warpstep/sim/simd"
)

// pattern is what is known of a transfer whose addresses have a certain shape.
// Nearly every access repeats a shape, so this is worked out seldom.
type pattern struct {
	shape    unique.Handle[simd.Shape]
	template simd.Template
	check.Pattern
	mover    simd.Mover
	transfer *transfer
	array    *array
	// unchecked marks a load from memory that is all written, and that the launch only reads.
	unchecked bool
	// least and most are the offsets in the array at which the first lane may be.
	least, most int
	misaligned  uint64 // the bits that its address must not have
	// hits counts the runs by where in a sector they started, which is all else
	// that their cost depends on.
	hits [access.SectorBytes]int64
}

type patternKey struct {
	transfer *transfer
	array    *array
	shape    simd.Shape
}

// maxPatterns bounds the memory of a kernel whose addresses follow its data.
const maxPatterns = 1 << 13

// memo is what a warp remembers of its last run of a transfer.
type memo struct {
	*pattern
	bias uint64 // from the first lane's register to its offset in the array

	// The pattern's bytes at this position were all written, and still are unless
	// the block has erased some since.
	writtenAt, erasures int
}

// transferAtOnce is the fast path of a transfer. If anything is out of the
// ordinary it returns false, having changed nothing that matters.
// With fits, the addresses are known to have the shape that they had last time.
func (w *warp) transferAtOnce(t *transfer, lanes access.Mask, fits bool) bool {
	m, f := &w.memos[t.index], w.frame.file
	var first uint64
	if fits {
		first = m.template.First(f)
	} else if m.pattern != nil && m.mover.Lanes == lanes {
		first, fits = m.template.Fits(f)
	}
	if !fits || !m.holds(first) {
		if first = f.Lane(t.address, lanes.First()); inStack(t.space, first+uint64(t.offset)) {
			m.pattern = nil
			return w.transferOnStacks(t, lanes)
		}
		if !w.recall(m, t, first, lanes) || !m.holds(first) {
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
	case len(t.parts) > 0 && !w.moveAtOnce(m, p.Start+offset):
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

func (m *memo) sameShape(other *memo) bool {
	return m.pattern != nil && other.pattern != nil && m.shape == other.shape
}

// holds reports whether all lanes are in the array, given the first one's register.
func (m *memo) holds(first uint64) bool {
	offset := int(first + m.bias)
	return m.least <= offset && offset <= m.most
}

func (w *warp) gather(m *memo, at int) {
	p, stride := m.pattern, at-m.writtenAt // most loops take even strides
	m.writtenAt = at
	p.mover.Gather(w.frame.file, p.array.store.Data, at, stride, p.transfer.temporary || p.mover.Lanes == w.live)
}

// recall finds the pattern for the lanes' addresses, unless the transfer must be plain.
func (w *warp) recall(m *memo, t *transfer, register uint64, lanes access.Mask) bool {
	a, address := w.resolve(t.space, register+uint64(t.offset), lanes.First())
	if a == nil || t.patternless(a) {
		return false
	}
	p := w.block.patternOf(t, a, w.frame.file, lanes)
	*m = memo{pattern: p, bias: address - a.Base - register}
	return p != nil
}

func (w *warp) moveAtOnce(m *memo, at int) bool {
	p, b, f := m.pattern, w.block, w.frame.file
	t, a, in := p.transfer, p.array, p.Parts[0].Instruction
	watched := a.claims != nil || a.Space == ptx.Shared
	written := a.store.Written == nil || a.wholeAt == b.erasures || m.writtenAt == at && m.erasures == b.erasures
	tainted := !written && in.Op == access.Load && !p.Within(a.store.Written, at)
	switch {
	case !p.Aligned:
		return false
	case b.copies.count > 0 && a.Space == ptx.Shared && p.Meets(b.copies.inFlight, at):
		return false
	case len(b.underway) > 0 && a.Space == ptx.Shared && b.mayDisturb(in.Op, p.Moved(at)):
		return false
	case in.Op == access.Store && !watched:
		return false
	case tainted && (len(t.parts) > 1 || !t.canScatter()):
		return false
	case t.length.Kind != 0 && !allLanesHold(f, t.length, p.mover.Lanes, uint64(in.Width)):
		return false
	case !watched:
		b.races.Tick(w.index, len(t.parts))
	case !b.races.Sweep(&p.Pattern, a.claims, w.index, at, w.steps):
		return false
	}
	if tainted {
		w.loadTainted(p, at)
		return true
	}
	if m.erasures = b.erasures; in.Op == access.Load {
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

// access is one of the pattern's requests, with its first lane at the address.
func (p *pattern) access(r request, address uint64) access.Access {
	made := access.Access{Site: r.site, Space: p.array.Space, Mask: p.mover.Lanes}
	for lane := range made.Mask.Lanes() {
		made.Addr[lane] = address + uint64(r.offset+int(p.mover.Offsets[lane]))
	}
	return made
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

// A new pattern costs as much as many uses of it save. A transfer that keeps
// needing new ones runs up a debt, and does without until it has paid some off.
const (
	patternPrice = 64
	maxDebt      = 256 * patternPrice
)

func (b *block) patternOf(t *transfer, a *array, f simd.File, lanes access.Mask) *pattern {
	debt := &b.debts[t.index]
	if *debt = max(0, *debt-1); *debt > maxDebt && t.canScatter() {
		return nil
	}
	shape, ok := f.ShapeOf(t.address, lanes)
	if !ok {
		return nil
	}
	key := patternKey{t, a, shape}
	p := b.patterns[key]
	if p == nil {
		if len(b.patterns) == maxPatterns {
			b.countPatterns()
		}
		p = newPattern(t, a, shape)
		b.patterns[key], *debt = p, *debt+patternPrice
	}
	return p
}

func newPattern(t *transfer, a *array, shape simd.Shape) *pattern {
	p := &pattern{shape: unique.Make(shape), template: simd.NewTemplate(&shape, t.address), mover: simd.NewMover(shape, t.size, t.moves), transfer: t, array: a}
	offsets, width := []int{0}, 1
	if len(t.parts) > 0 {
		offsets, width = nil, t.parts[0].Width
		for _, part := range t.parts {
			offsets = append(offsets, part.Offset)
		}
	}
	p.Pattern = check.Pattern{
		Footprint: memory.FootprintOf(&shape, offsets, width),
		Shape:     &p.mover.Shape, Parts: t.parts, Array: &a.Array, Start: a.start,
	}
	p.least, p.most, p.misaligned = -p.Low, a.Bytes-p.High, uint64(width-1)
	p.unchecked = t.canScatter() && t.parts[0].Op == access.Load && p.Aligned && a.claims == nil && a.store.Written == nil
	return p
}

// countPatterns prices what the patterns have run, and forgets them.
func (b *block) countPatterns() {
	for _, p := range b.patterns {
		for start, hits := range p.hits {
			if hits == 0 {
				continue
			}
			for _, r := range p.transfer.requests {
				made := p.access(r, uint64(1<<32+start))
				b.tally(&made, p.array, hits)
			}
		}
	}
	clear(b.patterns)
	for i := range b.warps {
		clear(b.warps[i].memos)
	}
}
