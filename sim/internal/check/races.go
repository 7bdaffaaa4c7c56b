package check

import (
	"bytes"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/internal/memory"
	"warpstep/sim/ptx"
)

// Races watches the accesses of one block after another.
//
// Two accesses race if they touch the same byte, from different threads, one of them
// writes, neither happens before the other (order.go), and they are not both meant
// for synchronization (flag.go). That holds whichever of them the simulator ran first.
type Races struct {
	Kernel
	report *Report
	block  int
	warps  int
	clocks clocks

	global    order
	shadows   map[*memory.Claims]*shadow // of global memory
	shared    sharedMemory
	published publication
	raced     []racedArray
	evidence

	// alone says that these are all the blocks, and that each is checked against those
	// before it. Otherwise Touch refuses an access that meets another block's.
	alone   bool
	keepAll bool // two accesses cannot stand for all the concurrent ones
}

// Kernel is what the race check knows of the code.
type Kernel struct {
	Instructions []*Instruction // by Index
	// Fences says that it has a fence or a release, and Flags that it also has a read that could observe one.
	Fences, Flags bool
	// Waits says that it branches on an atomic, a flag or a peek.
	Waits bool
	// PartialBarriers says that it can synchronize part of a block or of a warp.
	PartialBarriers bool
}

// NewRaces prepares to watch blocks that have the given shared memory.
func NewRaces(report *Report, kernel Kernel, shared *memory.Store, alone bool) *Races {
	r := &Races{
		Kernel: kernel, report: report, warps: arith.Ceil(report.block.Count(), access.WarpSize),
		alone: alone, keepAll: kernel.Flags || kernel.PartialBarriers, shadows: map[*memory.Claims]*shadow{},
	}
	r.global.views = newViews(report.grid.Count())
	r.shared = sharedMemory{order: r.global, shadow: newShadow(shared, nil), stored: memory.BitsApart(len(shared.Data)), log: memory.Apart[logged](0)}
	return r
}

// ShareGlobalMemory checks this one's blocks against another's, which run interleaved with them on the same goroutine.
func (r *Races) ShareGlobalMemory(with *Races) { r.shadows = with.shadows }

// Start begins a block.
func (r *Races) Start(block int) {
	r.block, r.clocks, r.raced, r.published = block, clocks{}, r.raced[:0], publication{}
	r.report.unwritten = r.report.unwritten[:0]
	r.global.start(block)
	r.shared.start(block)
	r.forgetWaits()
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
	if e.Speculative || r.gaveUpOn(e.Array) {
		return
	}
	p, now := s.page(at, e.Width), newStamp(e.Thread.Block, e.Thread.Thread, clock, e.Instruction)
	unchanged := value != nil && bytes.Equal(value, s.store.Data[at:at+e.Width])
	for i, end := p.covered(at, e.Width); i < end; i++ {
		c := cellAccess{r, o, p, i, e, now}
		repeats := c.checkLastStore(unchanged)
		// Storing a value again changes nothing for those who have read only that value.
		disturbsReaders := e.Op != access.Load && (!repeats || p.writes[i].packed&overwritesRead != 0)
		if len(p.strong) > 0 {
			c.checkStrong(disturbsReaders)
		}
		if disturbsReaders && len(p.reads.first) > 0 {
			c.checkSet(&p.reads, earlyStore)
		}
		if e.Op != access.Load && !repeats && p.writes[i].packed&repeated != 0 && !unchanged && !c.excused(access.Store, Class{Strength: min(e.Strength, Volatile)}) {
			c.checkSet(&p.repeats, twoStores)
		}
		if c.record(repeats); e.Strength >= Volatile {
			c.synchronize()
		}
	}
}

// cellAccess is an access to one cell of a page.
type cellAccess struct {
	races *Races
	order *order
	page  *page
	cell  int
	*Event
	now stamp
}

func (c *cellAccess) report(m mistake, earlier stamp) {
	c.races.race(c.order, m, earlier, c.Event, c.now)
}

// excused reports whether the access may meet earlier ones of a class without being ordered after them.
func (c *cellAccess) excused(op access.Op, class Class) bool {
	return compatible(class, c.Class, c.Array.Space, c.page, c.cell) ||
		op != access.Load && class.Strength >= Volatile && c.page.hasPolled(c.cell, c.order, c.now.thread())
}

// checkLastStore returns true if the access only stores the value that another thread has just stored.
func (c *cellAccess) checkLastStore(unchanged bool) bool {
	write := c.page.writes[c.cell]
	switch {
	case !c.order.concurrent(write, c.now.thread()):
		if c.races.Flags && c.order.mayBeStale(write, c.Event) {
			c.report(staleLoad, write)
		}
	case c.excused(access.Store, c.races.Instructions[write.instruction()].Class):
	case unchanged:
		c.report(repeatedStore, write)
		return true
	case c.Op != access.Load:
		c.report(twoStores, write)
	case !c.page.repeatedBy(c.cell, c.now):
		c.report(earlyLoad, write)
	}
	return false
}

func (c *cellAccess) checkStrong(disturbsReaders bool) {
	for s := range c.page.strong {
		set := &c.page.strong[s]
		switch {
		case set.first[c.cell].clock == 0 || set.op == access.Load && !disturbsReaders:
		case c.excused(set.op, set.Class):
			if (set.Scope == BlockScope || c.Scope == BlockScope) && c.Array.Space == ptx.Global {
				c.checkScope(set)
			}
		case set.op == access.Load:
			c.checkSet(set, earlyStore)
		case c.Op == access.Load:
			c.checkSet(set, earlyLoad)
		default:
			c.checkSet(set, twoStores)
		}
	}
}

// checkScope is for accesses that are atomic only within a block.
func (c *cellAccess) checkScope(set *accessSet) {
	for _, earlier := range set.latest(c.cell) {
		if earlier.block != c.now.block && c.order.concurrent(earlier, c.now.thread()) {
			c.report(narrowScope, earlier)
		}
	}
}

func (c *cellAccess) checkSet(set *accessSet, m mistake) {
	raced := false
	for _, earlier := range set.latest(c.cell) {
		if c.order.concurrent(earlier, c.now.thread()) {
			c.report(m, earlier)
			raced = true
		}
	}
	if !raced && len(set.rest) > 0 {
		if earlier := set.rest[c.cell].concurrentWith(c.order, c.now.thread()); earlier.clock != 0 {
			c.report(m, earlier)
		}
	}
}

// record adds the access to the shadow.
func (c *cellAccess) record(repeats bool) {
	p, i, keepAll := c.page, c.cell, c.races.keepAll
	switch {
	case c.Op == access.Load && c.Strength == Weak:
		p.reads.note(i, len(p.writes), c.now, c.order, keepAll)
	case c.Op == access.Load || c.Strength == Strong:
		// An atomic that branches on the value has seen every earlier write of the location.
		for s := 0; c.Op == access.Atomic && c.Branches && s < len(p.strong); s++ {
			if set := &p.strong[s]; set.op != access.Load && (set.Scope == GridScope || c.Scope == BlockScope) {
				set.forget(i)
			}
		}
		p.setFor(c.Instruction).note(i, len(p.writes), c.now, c.order, keepAll)
	case repeats:
		p.noteRepeat(i, c.now, c.order, keepAll)
	default:
		c.recordStore()
	}
}

// recordStore lets a store stand for the earlier accesses, all of which it was checked against.
func (c *cellAccess) recordStore() {
	p, i, now, shared := c.page, c.cell, c.now, c.Array.Space == ptx.Shared
	if len(p.reads.first) > 0 {
		now = c.order.overwriting(p.reads.first[i], now, shared)
		p.reads.forgetRest(i)
	}
	for s := range p.strong {
		if set := &p.strong[s]; c.Strength == Weak || set.op == access.Load && !set.Tests && !set.Waits {
			now = c.order.overwriting(set.first[i], now, shared)
			set.forgetRest(i)
		}
	}
	if p.writes[i].packed&repeated != 0 {
		p.repeats.forget(i)
	}
	if p.writes[i] = now; c.Strength == Weak && len(p.releases) > 0 {
		p.releases[i] = release{}
	}
}

// synchronize treats the cell as a flag.
func (c *cellAccess) synchronize() {
	r, p := c.races, c.page
	if r.noteWait(c.Event, c.now); !r.Flags {
		return
	}
	if c.Observes && len(p.releases) > 0 {
		r.acquire(p.releases[c.cell], c.Event)
	}
	if c.Op != access.Load && (r.global.used || len(p.releases) > 0) {
		if len(p.releases) == 0 {
			p.releases = zeroed(p.releases, len(p.writes))
		}
		r.release(&p.releases[c.cell], c.Event)
	}
}
