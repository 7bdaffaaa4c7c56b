package check

import (
	"bytes"

	"warpstep/sim/access"
	"warpstep/sim/memory"
	"warpstep/sim/ptx"
)

// Races watches the accesses of one block after another.
//
// Two accesses race if they touch the same byte, from different threads, one of
// them writes, and nothing orders them. That holds whichever ran first, so the
// order in which the simulator runs warps hides no race.
type Races struct {
	report       *Report
	instructions []*Instruction // by Index
	block        int
	clocks       clocks

	global  order
	shadows map[*memory.Claims]*shadow // of global memory
	shared  sharedMemory
	raced   []racedArray

	// alone says that these are all the blocks, and that each is checked against those
	// before it. Otherwise Touch refuses an access that meets another block's.
	alone bool
}

// NewRaces prepares to watch blocks that have the given shared memory.
func NewRaces(report *Report, instructions []*Instruction, shared *memory.Store, alone bool) *Races {
	r := &Races{report: report, instructions: instructions, alone: alone, shadows: map[*memory.Claims]*shadow{}}
	r.global.fences = Fences{}
	r.shared = sharedMemory{shadow: newShadow(shared, nil), stored: memory.BitsApart(len(shared.Data)), log: memory.Apart[logged](0)}
	r.shared.fences = r.global.fences
	return r
}

// Start begins a block.
func (r *Races) Start(block int) {
	r.block, r.clocks, r.raced = block, clocks{}, r.raced[:0]
	r.report.unwritten = r.report.unwritten[:0]
	r.global.start(block)
	r.shared.start(block)
	r.shared.shadow.empty()
	if !r.alone {
		for _, s := range r.shadows {
			s.empty()
		}
	}
}

func (r *Races) shadowOf(claims *memory.Claims) *shadow {
	s := r.shadows[claims]
	if s == nil {
		s = newShadow(claims.Store(), claims)
		r.shadows[claims] = s
	}
	return s
}

// Tick counts memory instructions of a warp. The last one's lanes may then call Touch.
func (r *Races) Tick(warp, instructions int) { r.clocks[warp] += uint32(instructions) }

// Touch checks one thread's aligned access, at a position in a store, before it
// is made. The claims are nil for shared memory; value is what a store writes.
// It returns false if the launch must be run again with one block at a time.
func (r *Races) Touch(e *Event, claims *memory.Claims, at int, value []byte) bool {
	span, clock := memory.Span{Low: at, High: at + e.Width}, r.clocks[e.Thread.Thread/access.WarpSize]
	if claims == nil {
		if r.replay(); e.Op != access.Load {
			r.shared.noteStore(span)
		}
		r.touch(&r.shared.order, r.shared.shadow, e, clock, at, value)
		return true
	}
	s := r.shadowOf(claims)
	if !s.claim(span, e.Width, e.Op) {
		return false
	}
	r.touch(&r.global, s, e, clock, at, value)
	return true
}

// Claim is Touch without the check, for an access to global memory that is not aligned.
func (r *Races) Claim(claims *memory.Claims, span memory.Span, op access.Op) bool {
	return r.shadowOf(claims).claim(span, 1, op)
}

func (r *Races) touch(o *order, s *shadow, e *Event, clock uint32, at int, value []byte) {
	if r.gaveUpOn(e.Array) {
		return
	}
	p, now := s.page(at, e.Width), newStamp(e.Thread.Block, e.Thread.Thread, clock, e.Instruction)
	unchanged := value != nil && bytes.Equal(value, s.store.Data[at:at+e.Width])
	for i, end := p.covered(at, e.Width); i < end; i++ {
		r.touchCell(o, p, i, e, now, unchanged)
	}
}

func (r *Races) touchCell(o *order, p *page, i int, e *Event, now stamp, unchanged bool) {
	write := p.writes[i]
	if r.conflicts(o, write, e) {
		switch {
		case unchanged && r.instructions[write.instruction()].Op == access.Store:
			r.race(o, repeatedStore, write, e, now)
			p.noteRepeat(i, now)
			return
		case e.Op != access.Load:
			r.race(o, twoStores, write, e, now)
		case !p.repeatedBy(i, now):
			r.race(o, earlyLoad, write, e, now)
		}
	}
	if e.Op == access.Load {
		p.noteRead(i, now, o)
		return
	}
	first, second := p.readers(i)
	for _, reader := range [...]stamp{first, second} {
		if r.conflicts(o, reader, e) {
			r.race(o, earlyStore, reader, e, now)
		}
	}
	p.writes[i] = now
}

// conflicts reports whether an earlier access races with this one, given that
// one of the two writes.
func (r *Races) conflicts(o *order, earlier stamp, e *Event) bool {
	if !o.concurrent(earlier, e.Thread.Thread) {
		return false
	}
	a, b := r.instructions[earlier.instruction()], e.Instruction
	meant := func(in, other *Instruction) bool {
		// Volatile alone orders nothing. It serves to watch an atomic, or a flag in global memory.
		watches := other.Op == access.Atomic || e.Array.Space == ptx.Global && in.Op != other.Op
		return in.Op == access.Atomic || in.Flag || in.Volatile && watches
	}
	peeks := a.Retries && b.Op == access.Load || b.Retries && a.Op == access.Load
	return !peeks && (!meant(a, b) || !meant(b, a))
}

// Barrier orders all that the block has done before all that it does next. It
// must also be called when the block ends.
func (r *Races) Barrier() {
	r.settleShared()
	r.global.barrier, r.shared.barrier = r.clocks, r.clocks
}

// SyncWarps is a barrier among the warps whose bits are set.
func (r *Races) SyncWarps(warps access.Mask) {
	var k Knowledge
	for warp := range warps.Lanes() {
		r.Publish(warp, &k)
	}
	for warp := range warps.Lanes() {
		r.Learn(warp, &k)
	}
}

// Publish adds to k what a warp has done, and all that is ordered before that.
func (r *Races) Publish(warp int, k *Knowledge) { r.global.publish(warp, r.clocks[warp], k) }

// Learn orders all that k holds before what the warp does next.
func (r *Races) Learn(warp int, k *Knowledge) {
	r.replay()
	r.global.learn(warp, k)
	r.shared.learn(warp, k)
}

// SyncLanes is a barrier among some lanes of a warp.
func (r *Races) SyncLanes(warp int, lanes access.Mask) {
	r.global.syncLanes(warp, lanes, r.clocks[warp])
	r.log(warp).synced = lanes
}

// Fence publishes what the warp has done, and all that is ordered before it.
func (r *Races) Fence(warp int) {
	r.replay()
	published := r.global.fences[r.global.block]
	r.Publish(warp, &published)
	r.global.fences[r.global.block] = published
}

// Subscribe notes that the block has looked at a flag, and so sees what fences published.
func (r *Races) Subscribe() {
	if !r.global.subscribed {
		r.replay()
		r.global.subscribed, r.shared.subscribed = true, true
	}
}
