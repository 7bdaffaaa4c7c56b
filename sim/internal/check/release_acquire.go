package check

import (
	"warpstep/sim/access"
	"warpstep/sim/ptx"
)

// This file is the part of CUDA's memory model that goes through memory: which accesses
// may be concurrent without racing, and how a flag or a lock orders the accesses around it.
//
// A writer fences, and then writes a flag with an atomic or a volatile store. That releases
// what the fence made visible. A reader acquires it if it reads that flag and what it does
// next depends on the value. PTX asks the reader for a fence too, but NVIDIA's own examples
// leave it out, so it is demanded only where a stale line of the L1 cache could be read.

// Scope is the threads for which an atomic or a fence holds.
type Scope uint8

// The scopes. With one device, the system's is the grid's.
const (
	GridScope Scope = iota
	BlockScope
)

// Strength says how far an access is meant for synchronization. Weak and Strong are the terms of PTX's memory model.
type Strength uint8

// The strengths.
const (
	Weak     Strength = iota
	Precheck          // a plain load that seeds a compare-and-swap loop or skips a redundant atomic
	Volatile          // orders nothing, and is no atomic, but can serve for a flag
	Strong            // an atomic, or a load or store of cuda::atomic
)

// AccessClass holds all that decides, besides its Op, whether an access races with another.
type AccessClass struct {
	Strength    Strength
	Scope       Scope
	ControlOnly bool // a volatile load that seeds a compare-and-swap, or is made to decide something and not for its data
	SpinWaits   bool // the thread spins on the location, or tries it as a lock
}

// Sync is an access's part in synchronization, which package sim works out from the code.
type Sync struct {
	AccessClass
	Observes    bool // what the thread does next depends on the value read
	Branches    bool // by way of a branch
	Acquires    bool // it needs no fence after it
	Broadcast   bool // its whole warp learns the value
	Speculative bool // a load that is checked only where its value is kept, as another instruction
	Cached      bool // a load that the L1 cache may serve
}

// bothSynchronize reports whether two classes of access to a cell are both synchronization, and so do not race.
func bothSynchronize(a, b AccessClass, space ptx.Space, p *page, i int) bool {
	if a.Strength > b.Strength {
		a, b = b, a
	}
	switch { // a is the weaker
	case a.Strength == Weak:
		return false
	case b.Strength == Strong && (a.Strength != Volatile || a.ControlOnly): // an atomic, with anything but volatile data
		return true
	case a.Strength == Volatile && space == ptx.Global && (a.ControlOnly || b.ControlOnly): // a volatile flag between blocks
		return true
	}
	// Otherwise volatile only hides a race, unless the location is a lock or a flag.
	return b.Strength >= Volatile && (a.SpinWaits || b.SpinWaits || p.isSpunOn(i))
}

// isSpunOn reports whether any thread has used a cell as a lock or a flag.
func (p *page) isSpunOn(i int) bool {
	for s := range p.nonWeak {
		if set := &p.nonWeak[s]; set.SpinWaits && set.first[i].clock != 0 {
			return true
		}
	}
	return false
}

// hasPolled reports whether the thread comes after a wait for a cell's value. Every thread
// sees one location's writes in the same order, so it comes after those writes too.
func (p *page) hasPolled(i int, hb *happensBefore, thread int) bool {
	for s := range p.nonWeak {
		if set := &p.nonWeak[s]; set.SpinWaits && set.op == access.Load {
			for _, poll := range set.firstTwo(i) {
				if poll.clock != 0 && !hb.concurrentNonzero(poll, thread) {
					return true
				}
			}
		}
	}
	return false
}

// releasedClocks is what a flag's present value passes to the threads that observe it.
type releasedClocks struct {
	toGrid  *vectorClock // for any thread
	toBlock *vectorClock // only for those of the block
	block   uint32       // that wrote the flag last
}

// Fence makes what some lanes have done, and all that is ordered before it, visible within a scope.
func (r *RaceDetector) Fence(warp int, lanes access.Mask, scope Scope) {
	hb := &r.global
	views, before := r.viewsToUpdate(warp, 0), hb.clockOfLanes(warp, 0, 0)
	for lane := range lanes.Lanes() {
		v := &views[lane]
		if scope == GridScope {
			v.acquired, v.observed, v.fenced[BlockScope] = hb.joinCaches[0].join(v.acquired, v.observed), nil, fenceClock{}
		}
		v.fenced[scope] = fenceClock{hb.joinCaches[1].join(before, v.acquired), r.clocks[warp]}
	}
}

// acquireFlag joins into a thread's view what was released with the value that it has read.
func (r *RaceDetector) acquireFlag(from releasedClocks, e *Event) {
	hb, warp, lanes := &r.global, e.Thread.Thread/access.WarpSize, access.Mask(1)<<(e.Thread.Thread%access.WarpSize)
	var acquired View
	if acquired.observed = from.toGrid; from.block == hb.block {
		acquired.acquired = from.toBlock
	}
	if e.Acquires && e.Scope == GridScope {
		acquired = View{acquired: join(acquired.acquired, acquired.observed)}
	}
	if acquired == (View{}) {
		return
	}
	if e.Broadcast {
		lanes = access.AllLanes
	}
	views := r.viewsToUpdate(warp, lanes)
	for lane := range lanes.Lanes() {
		hb.joinView(&views[lane], &acquired)
	}
}

// releaseFlag attaches what a thread has fenced to the value that it writes. An atomic continues the
// release sequence of earlier writers, and a store starts a new one.
func (r *RaceDetector) releaseFlag(to *releasedClocks, e *Event) {
	hb, thread := &r.global, e.Thread.Thread
	if e.Op == access.Store {
		*to = releasedClocks{}
	} else if to.block != hb.block {
		to.toBlock = nil
	}
	if to.block = hb.block; !hb.hasViews {
		return
	}
	v := &hb.threads[thread]
	for scope := range v.fenced {
		if f := &v.fenced[scope]; f.clock != 0 {
			own := new(clockArray)
			own[thread%access.WarpSize] = f.clock
			*f = fenceClock{visible: join(f.visible, hb.blockClock(clockArray{}, thread/access.WarpSize, own))}
		}
	}
	toGrid := join(v.fenced[GridScope].visible, v.observed)
	if to.toBlock = join(to.toBlock, v.fenced[BlockScope].visible); e.Scope == BlockScope {
		to.toBlock = join(to.toBlock, toGrid)
	} else {
		to.toGrid = join(to.toGrid, toGrid)
	}
}

// mayBeStale reports whether a load that a flag orders after another block's store
// could still get the older value from its SM's L1 cache.
func (hb *happensBefore) mayBeStale(write epoch, e *Event) bool {
	return write.packed&overwritesReadBit != 0 && write.block != hb.block && e.Cached && hb.hasViews &&
		!hb.threads[e.Thread.Thread].acquired.covers(write, hb.levels)
}
