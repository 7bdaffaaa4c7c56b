package check

import (
	"warpstep/sim/access"
	"warpstep/sim/finding"
	"warpstep/sim/internal/memory"
	"warpstep/sim/internal/simd"
)

// Pattern is one or more aligned instructions of one kind, which a warp runs in
// turn on addresses of one shape within one array.
type Pattern struct {
	memory.Footprint
	Shape *simd.Shape
	Parts []Part
	Array *access.Array
	Start int // of the array, in its store
}

// Part is an instruction of a pattern.
type Part struct {
	*Instruction
	Offset int // from the lane's address
	Step   int // from the warp's count before the pattern
}

// sharedMemory defers the checking of shared memory to the next barrier. Between
// two barriers, a right kernel mostly only loads, or only stores, or keeps the
// two apart. One look at the footprints then clears all of its accesses.
type sharedMemory struct {
	order
	shadow *shadow

	log      []logged
	stored   memory.Bits // since the last barrier
	hull     memory.Span // of stored
	replayed bool        // the shadow already holds part of this stretch
}

// logged is a pattern that a warp ran or, without one, a sync of all its lanes.
type logged struct {
	pattern        *Pattern
	warp, at, step int
	clock          uint32 // before it
}

const maxLogged = 1 << 16

func (s *sharedMemory) noteStore(span memory.Span) {
	s.stored.AddAlone(span)
	s.widenHull(span)
}

func (s *sharedMemory) noteStores(p *Pattern, at int) {
	for _, run := range p.Runs {
		s.stored.AddAlone(run.Moved(at))
	}
	s.widenHull(p.Moved(at))
}

func (s *sharedMemory) widenHull(span memory.Span) {
	if s.hull.High == 0 {
		s.hull = span
	}
	s.hull = memory.Span{Low: min(s.hull.Low, span.Low), High: max(s.hull.High, span.High)}
}

// Sweep checks a whole pattern, placed at a position in its store, as Tick and
// Touch would for each of its parts and lanes. If it returns false, it has
// found something doubtful, and they must be used instead.
func (r *Races) Sweep(p *Pattern, claims *memory.Claims, warp, at, step int) bool {
	stores := p.Parts[0].Op != access.Load
	switch {
	case stores && p.Overlaps, claims != nil && !r.shadowOf(claims).claimAll(p, at):
		return false
	case r.gaveUpOn(p.Array):
	case claims != nil:
		if !r.sweep(&r.global, r.shadowOf(claims), p, warp, at, r.clocks[warp]) {
			return false
		}
	case stores && p.Meets(r.shared.stored, at):
		// The log has no values, which tell a race from a repeated store.
		if r.replay(); !r.sweep(&r.shared.order, r.shared.shadow, p, warp, at, r.clocks[warp]) {
			return false
		}
		r.shared.noteStores(p, at)
	case stores:
		r.Rewrite(p, warp, at, step)
	default:
		r.logPattern(p, warp, at, step)
	}
	r.Tick(warp, len(p.Parts))
	return true
}

// Rewrite logs again stores that were swept or touched before, because an
// asynchronous copy can land at any time until it is waited for. A Tick
// must follow.
func (r *Races) Rewrite(p *Pattern, warp, at, step int) {
	r.logPattern(p, warp, at, step)
	r.shared.noteStores(p, at)
}

func (s *shadow) claimAll(p *Pattern, at int) bool {
	for _, run := range p.Runs {
		if !s.claim(run.Moved(at), p.Parts[0].Width, p.Parts[0].Op) {
			return false
		}
	}
	return true
}

// sweep stamps a pattern's cells, and returns false if any needs a closer look.
func (r *Races) sweep(o *order, shadow *shadow, p *Pattern, warp, at int, clock uint32) bool {
	// If a sweep gives up halfway, Touch makes the same stamps again. That does no harm
	// unless lanes share a cell, so those are all looked at first.
	s := sweeper{order: o, shadow: shadow, width: p.Parts[0].Width, loads: p.Parts[0].Op == access.Load, keepAll: r.keepAll, mayBeStale: r.Flags}
	for s.stamps = !p.Overlaps; ; s.stamps = true {
		for n, part := range p.Parts {
			if !s.visit(p.Shape, at+part.Offset, newStamp(r.block, warp*access.WarpSize, clock+uint32(n)+1, part.Instruction)) {
				return false
			}
		}
		if s.stamps {
			return true
		}
	}
}

// sweeper goes over the cells of a pattern.
type sweeper struct {
	*order
	shadow              *shadow
	width               int
	loads, stamps       bool
	keepAll, mayBeStale bool
}

// visit takes one instruction, whose stamp lacks only the lane.
func (s *sweeper) visit(shape *simd.Shape, at int, first stamp) bool {
	p := s.shadow.page(at+int(shape.Offsets[shape.Lanes.First()]), s.width)
	for lanes := shape.Lanes; lanes != 0; lanes &= lanes - 1 {
		lane := lanes.First() & (access.WarpSize - 1)
		at, now := at+int(shape.Offsets[lane]), stamp{first.block, first.clock, first.packed | uint32(lane)}
		if int(uint(at)/pageBytes) != p.number {
			p = s.shadow.page(at, s.width)
		}
		for i, end := p.covered(at, s.width); i < end; i++ {
			switch write, reads := &p.writes[i], p.reads.first; {
			case write.isOther(now) && (s.mayBeStale && write.packed&overwritesRead != 0 || s.unordered(*write, now.thread())),
				len(p.strong) > 0 && p.hasStrong(i):
				return false
			case s.loads && !s.stamps:
			case s.loads && (i >= len(reads) || reads[i].isOther(now)):
				p.reads.note(i, len(p.writes), now, s.order, s.keepAll)
			case s.loads:
				reads[i] = now
			case write.packed&repeated != 0:
				return false
			case i >= len(reads):
				*write = now
			case reads[i].isOther(now) && s.unordered(reads[i], now.thread()),
				i < len(p.reads.second) && s.concurrent(p.reads.second[i], now.thread()),
				i < len(p.reads.rest) && len(p.reads.rest[i].stamps) > 0:
				return false
			default:
				*write = s.overwriting(reads[i], now, s.shadow.claims == nil)
			}
		}
	}
	return true
}

// log returns the next entry. Filling it in place is far quicker than copying one in.
func (r *Races) log(warp int) *logged {
	s := &r.shared
	if len(s.log) == maxLogged {
		r.replay()
	}
	s.log = append(s.log, logged{})
	entry := &s.log[len(s.log)-1]
	entry.warp, entry.clock = warp, r.clocks[warp]
	return entry
}

func (r *Races) logPattern(p *Pattern, warp, at, step int) {
	entry := r.log(warp)
	entry.pattern, entry.at, entry.step = p, at, step
}

// settleShared ends a stretch between barriers.
func (r *Races) settleShared() {
	s := &r.shared
	if s.hull.High > 0 {
		if s.replayed || s.loadsMeetStores() {
			r.replay()
		}
		s.stored.Remove(s.hull)
	}
	s.log, s.hull, s.replayed = s.log[:0], memory.Span{}, false
}

func (s *sharedMemory) loadsMeetStores() bool {
	for i := range s.log {
		p, at := s.log[i].pattern, s.log[i].at
		if p != nil && p.Parts[0].Op == access.Load && s.hull.Meets(p.Moved(at)) && p.Meets(s.stored, at) {
			return true
		}
	}
	return false
}

// replay passes the log through the exact check.
func (r *Races) replay() {
	s := &r.shared
	for _, entry := range s.log {
		if entry.pattern == nil {
			s.synced[entry.warp] = entry.clock
			continue
		}
		p := entry.pattern
		if r.gaveUpOn(p.Array) || (p.Parts[0].Op == access.Load || !p.Overlaps) && r.sweep(&s.order, s.shadow, p, entry.warp, entry.at, entry.clock) {
			continue
		}
		for n, part := range p.Parts {
			for lane := range p.Shape.Lanes.Lanes() {
				at := entry.at + part.Offset + int(p.Shape.Offsets[lane])
				e := Event{
					Instruction: part.Instruction, Array: p.Array, Address: p.Array.Base + uint64(at-p.Start),
					Thread: finding.Thread{Block: r.block, Thread: entry.warp*access.WarpSize + lane, Step: max(0, entry.step+part.Step)},
				}
				r.touch(&s.order, s.shadow, &e, entry.clock+uint32(n)+1, at, nil)
			}
		}
	}
	s.log, s.replayed = s.log[:0], true
}
