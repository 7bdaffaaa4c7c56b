package check

import (
	"math/bits"

	"warpstep/sim/access"
)

// This file tracks happens-before: which earlier accesses are ordered before a thread's next.
//
// Most kernels order their threads only with __syncthreads and __syncwarp, and a clock for
// each warp describes that. Everything finer (part of a warp, a named barrier, an mbarrier,
// a flag) passes vector clocks from thread to thread.

// stamp says who made an access, and when. Its zero value is nobody.
type stamp struct {
	block, clock uint32
	packed       uint32 // the instruction, the thread, and the bits below
}

const (
	threadBits = 10
	// repeated marks bytes to which several threads have stored the same value.
	repeated = 1 << 31
	// overwritesRead marks a store to bytes whose older value has been read.
	overwritesRead = 1 << 30
)

func newStamp(block, thread int, clock uint32, in *Instruction) stamp {
	return stamp{uint32(block), clock, uint32(in.Index<<threadBits | thread)}
}

func (s stamp) thread() int      { return int(s.packed & (1<<threadBits - 1)) }
func (s stamp) warp() int        { return s.thread() / access.WarpSize }
func (s stamp) instruction() int { return int(s.packed &^ (repeated | overwritesRead) >> threadBits) }

// isOther reports whether the stamp is somebody's, and not of the same thread as now.
func (s stamp) isOther(now stamp) bool {
	return s.clock != 0 && (s.block != now.block || s.thread() != now.thread())
}

// distance is how far apart two threads are. A barrier for a larger one also serves a smaller.
type distance uint8

const (
	inWarp distance = iota
	inBlock
	inGrid
)

func (s stamp) distance(other stamp) distance {
	switch {
	case s.block != other.block:
		return inGrid
	case s.warp() != other.warp():
		return inBlock
	}
	return inWarp
}

// order is happens-before as of some point in the running block. Shared memory is checked
// later than it is accessed, so it has an order of its own that lags behind.
type order struct {
	block   uint32
	barrier clocks // at the last __syncthreads
	synced  clocks // at each warp's last __syncwarp of all its lanes
	*views
}

// concurrent reports whether nothing orders an earlier access before the thread's next.
func (o *order) concurrent(earlier stamp, thread int) bool {
	return earlier.clock != 0 && o.unordered(earlier, thread)
}

func (o *order) unordered(earlier stamp, thread int) bool {
	if warp := earlier.warp(); earlier.block == o.block {
		if earlier.thread() == thread || earlier.clock <= o.barrier[warp] || warp == thread/access.WarpSize && earlier.clock <= o.synced[warp] {
			return false
		}
	}
	return !o.used || !o.threads[thread].covers(earlier, o.levels)
}

// precedesBlock reports whether an access is ordered before all that the running block does from now on.
func (o *order) precedesBlock(earlier stamp) bool {
	return earlier.block == o.block && earlier.clock <= o.barrier[earlier.warp()] || o.common.covers(earlier, o.levels)
}

// overwriting marks a store if a cell has a reader. In shared memory, one before the last barrier no longer matters.
func (o *order) overwriting(reader, store stamp, shared bool) stamp {
	if reader.clock != 0 && (!shared || reader.clock > o.barrier[reader.warp()]) {
		store.packed |= overwritesRead
	}
	return store
}

// View is what a thread knows beyond its barriers, or what threads pool where they synchronize.
type View struct {
	// acquired and observed both happen before the thread's next access. The second came from
	// other blocks, by a flag with no fence after it, so the SM's L1 cache may lag behind it.
	acquired, observed *vectorClock
	// fenced is what a fence of each scope has made visible, and a flag would now release.
	fenced [2]fence
}

type fence struct {
	known *vectorClock
	clock uint32 // unless 0, the thread's own accesses up to it are still to be added to known
}

func (v *View) covers(s stamp, levels int) bool {
	return v.acquired.covers(s, levels) || v.observed.covers(s, levels)
}

// views has a View for each thread of the running block.
type views struct {
	levels  int    // of the vector clocks' trees
	threads []View // made on first use
	common  View   // what every thread knew at the last barrier

	used    bool        // by this block
	changed bool        // since the last barrier
	uneven  access.Mask // the warps whose lanes' views may differ
	joiners [4]joiner
}

func newViews(blocks int) *views {
	return &views{levels: (bits.Len(uint(blocks-1)) + digitBits - 1) / digitBits}
}

func (o *order) start(block int) {
	o.block, o.barrier, o.synced = uint32(block), clocks{}, clocks{}
	if o.used {
		clear(o.threads)
		*o.views = views{levels: o.levels, threads: o.threads}
	}
}

// merge adds another view, whose fences have no clock left to add, to v.
func (s *views) merge(v, other *View) {
	v.acquired, v.observed = s.joiners[0].join(v.acquired, other.acquired), s.joiners[1].join(v.observed, other.observed)
	for scope := range v.fenced {
		v.fenced[scope].known = s.joiners[2+scope].join(v.fenced[scope].known, other.fenced[scope].known)
	}
}

// warpUpTo is a vector clock of the running block: its warps up to some clocks, and one warp's lanes up to others.
func (o *order) warpUpTo(warps clocks, warp int, lanes *clocks) *vectorClock {
	leaf := &vectorClock{warps: &warps}
	if lanes != nil {
		leaf.lanes = new([maxWarps]*clocks)
		leaf.lanes[warp] = lanes
	}
	return forBlock(leaf, o.block, o.levels)
}

// done is what some lanes have done up to a clock, and what barriers order before that.
func (o *order) done(warp int, lanes access.Mask, clock uint32) *vectorClock {
	warps := o.barrier
	switch warps[warp] = max(warps[warp], o.synced[warp]); lanes {
	case access.AllLanes:
		warps[warp] = clock
	case 0:
	default:
		own := new(clocks)
		for lane := range lanes.Lanes() {
			own[lane] = clock
		}
		return o.warpUpTo(warps, warp, own)
	}
	return o.warpUpTo(warps, warp, nil)
}

// pool adds the views of some lanes to one.
func (o *order) pool(into *View, warp int, lanes access.Mask) {
	if !o.used {
		return
	}
	views := o.threads[warp*access.WarpSize:][:access.WarpSize]
	if !o.uneven.Has(warp) {
		o.merge(into, &views[0])
		return
	}
	for scope := range into.fenced {
		var own clocks
		for lane := range lanes.Lanes() {
			own[lane] = views[lane].fenced[scope].clock
		}
		if own != (clocks{}) {
			into.fenced[scope].known = join(into.fenced[scope].known, o.warpUpTo(clocks{}, warp, new(own)))
		}
	}
	for lane := range lanes.Lanes() {
		o.merge(into, &views[lane])
	}
}

// change returns a warp's views, to be changed. The check of shared memory catches up
// first, since it must judge its accesses by the views that they were made with.
func (r *Races) change(warp int, lanes access.Mask) []View {
	s := r.global.views
	if r.replay(); s.threads == nil {
		s.threads = make([]View, r.warps*access.WarpSize)
	}
	s.used, s.changed, r.published = true, true, publication{}
	if lanes != access.AllLanes {
		s.uneven |= 1 << warp
	}
	return s.threads[warp*access.WarpSize:][:access.WarpSize]
}

// Barrier orders all that the block has done before all that it does next. It
// must also be called when the block ends.
func (r *Races) Barrier() {
	r.settleShared()
	r.global.barrier, r.shared.barrier = r.clocks, r.clocks
	if o := &r.global; o.changed {
		for warp := range r.warps {
			o.pool(&o.common, warp, access.AllLanes)
		}
		for thread := range o.threads {
			o.threads[thread] = o.common
		}
		o.changed, o.uneven = false, 0
	}
	r.published = publication{}
}

// SyncLanes is a barrier among some lanes of a warp.
func (r *Races) SyncLanes(warp int, lanes access.Mask) {
	o := &r.global
	if lanes == access.AllLanes {
		o.synced[warp] = r.clocks[warp]
		if r.log(warp); !o.uneven.Has(warp) {
			return
		}
	}
	var pooled View
	if o.pool(&pooled, warp, lanes); lanes != access.AllLanes {
		pooled.acquired = join(pooled.acquired, o.done(warp, lanes, r.clocks[warp]))
	}
	views := r.change(warp, lanes)
	for lane := range lanes.Lanes() {
		views[lane] = pooled
	}
	if lanes == access.AllLanes {
		o.uneven &^= 1 << warp
	}
}

// SyncWarps is a barrier among the warps whose bits are set.
func (r *Races) SyncWarps(warps access.Mask) {
	pooled := new(View)
	for warp := range warps.Lanes() {
		r.Publish(warp, pooled)
	}
	for warp := range warps.Lanes() {
		r.Learn(warp, pooled)
	}
}

// publication is a call of Publish. When each lane arrives at an mbarrier, all but the first repeat it.
type publication struct {
	to    *View
	warp  int
	clock uint32
}

// Publish adds to a view what a warp has done, and all that is ordered before that.
func (r *Races) Publish(warp int, to *View) {
	if now := (publication{to, warp, r.clocks[warp]}); now != r.published {
		r.published = now
		r.global.pool(to, warp, access.AllLanes)
		to.acquired = join(to.acquired, r.global.done(warp, access.AllLanes, now.clock))
	}
}

// Learn orders all that a view holds before what the warp does next.
func (r *Races) Learn(warp int, from *View) {
	views := r.change(warp, access.AllLanes)
	for lane := range views {
		r.global.merge(&views[lane], from)
	}
}
