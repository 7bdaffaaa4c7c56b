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

// epoch says who made an access, and when. Its zero value is nobody.
type epoch struct {
	block, clock uint32
	packed       uint32 // the instruction, the thread, and the bits below
}

const (
	threadBits = 10
	// sameValueBit marks bytes to which several threads have stored the same value.
	sameValueBit = 1 << 31
	// overwritesReadBit marks a store to bytes whose older value has been read.
	overwritesReadBit = 1 << 30
)

func newEpoch(block, thread int, clock uint32, in *Instruction) epoch {
	return epoch{uint32(block), clock, uint32(in.Index<<threadBits | thread)}
}

func (s epoch) thread() int { return int(s.packed & (1<<threadBits - 1)) }
func (s epoch) warp() int   { return s.thread() / access.WarpSize }
func (s epoch) instruction() int {
	return int(s.packed &^ (sameValueBit | overwritesReadBit) >> threadBits)
}

// isOtherThread reports whether the stamp is somebody's, and not of the same thread as now.
func (s epoch) isOtherThread(now epoch) bool {
	return s.clock != 0 && (s.block != now.block || s.thread() != now.thread())
}

// distance is how far apart two threads are. A barrier for a larger one also serves a smaller.
type distance uint8

const (
	inWarp distance = iota
	inBlock
	inGrid
)

func (s epoch) distance(other epoch) distance {
	switch {
	case s.block != other.block:
		return inGrid
	case s.warp() != other.warp():
		return inBlock
	}
	return inWarp
}

// happensBefore is happens-before as of some point in the running block. Shared memory is checked
// later than it is accessed, so it has an order of its own that lags behind.
type happensBefore struct {
	block        uint32
	lastBarrier  clockArray // at the last __syncthreads
	lastSyncWarp clockArray // at each warp's last __syncwarp of all its lanes
	*views
}

// concurrent reports whether nothing orders an earlier access before the thread's next.
func (o *happensBefore) concurrent(earlier epoch, thread int) bool {
	return earlier.clock != 0 && o.unordered(earlier, thread)
}

func (o *happensBefore) unordered(earlier epoch, thread int) bool {
	if warp := earlier.warp(); earlier.block == o.block {
		if earlier.thread() == thread || earlier.clock <= o.lastBarrier[warp] || warp == thread/access.WarpSize && earlier.clock <= o.lastSyncWarp[warp] {
			return false
		}
	}
	return !o.used || !o.threads[thread].covers(earlier, o.levels)
}

// precedesBlock reports whether an access is ordered before all that the running block does from now on.
func (o *happensBefore) precedesBlock(earlier epoch) bool {
	return earlier.block == o.block && earlier.clock <= o.lastBarrier[earlier.warp()] || o.atBarrier.covers(earlier, o.levels)
}

// markOverwrite marks a store if a cell has a reader. In shared memory, one before the last barrier no longer matters.
func (o *happensBefore) markOverwrite(reader, store epoch, shared bool) epoch {
	if reader.clock != 0 && (!shared || reader.clock > o.lastBarrier[reader.warp()]) {
		store.packed |= overwritesReadBit
	}
	return store
}

// View is what a thread knows beyond its barriers, or what threads pool where they synchronize.
type View struct {
	// acquired and observed both happen before the thread's next access. The second came from
	// other blocks, by a flag with no fence after it, so the SM's L1 cache may lag behind it.
	acquired, observed *vectorClock
	// fenced is what a fence of each scope has made visible, and a flag would now release.
	fenced [2]fenceClock
}

type fenceClock struct {
	visible *vectorClock
	clock   uint32 // unless 0, the thread's own accesses up to it are still to be added to known
}

func (v *View) covers(s epoch, levels int) bool {
	return v.acquired.covers(s, levels) || v.observed.covers(s, levels)
}

// views has a View for each thread of the running block.
type views struct {
	levels    int    // of the vector clocks' trees
	threads   []View // made on first use
	atBarrier View   // what every thread knew at the last barrier

	used       bool        // by this block
	changed    bool        // since the last barrier
	nonuniform access.Mask // the warps whose lanes' views may differ
	joinCaches [4]joinCache
}

func newViews(blocks int) *views {
	return &views{levels: (bits.Len(uint(blocks-1)) + digitBits - 1) / digitBits}
}

func (o *happensBefore) start(block int) {
	o.block, o.lastBarrier, o.lastSyncWarp = uint32(block), clockArray{}, clockArray{}
	if o.used {
		clear(o.threads)
		*o.views = views{levels: o.levels, threads: o.threads}
	}
}

// joinView adds another view, whose fences have no clock left to add, to v.
func (s *views) joinView(v, other *View) {
	v.acquired, v.observed = s.joinCaches[0].join(v.acquired, other.acquired), s.joinCaches[1].join(v.observed, other.observed)
	for scope := range v.fenced {
		v.fenced[scope].visible = s.joinCaches[2+scope].join(v.fenced[scope].visible, other.fenced[scope].visible)
	}
}

// blockClock is a vector clock of the running block: its warps up to some clocks, and one warp's lanes up to others.
func (o *happensBefore) blockClock(warps clockArray, warp int, lanes *clockArray) *vectorClock {
	leaf := &vectorClock{warps: &warps}
	if lanes != nil {
		leaf.lanes = new([maxWarps]*clockArray)
		leaf.lanes[warp] = lanes
	}
	return treeOfBlock(leaf, o.block, o.levels)
}

// clockOfLanes is what some lanes have done up to a clock, and what barriers order before that.
func (o *happensBefore) clockOfLanes(warp int, lanes access.Mask, clock uint32) *vectorClock {
	warps := o.lastBarrier
	switch warps[warp] = max(warps[warp], o.lastSyncWarp[warp]); lanes {
	case access.AllLanes:
		warps[warp] = clock
	case 0:
	default:
		own := new(clockArray)
		for lane := range lanes.Lanes() {
			own[lane] = clock
		}
		return o.blockClock(warps, warp, own)
	}
	return o.blockClock(warps, warp, nil)
}

// joinViewsInto adds the views of some lanes to one.
func (o *happensBefore) joinViewsInto(into *View, warp int, lanes access.Mask) {
	if !o.used {
		return
	}
	views := o.threads[warp*access.WarpSize:][:access.WarpSize]
	if !o.nonuniform.Has(warp) {
		o.joinView(into, &views[0])
		return
	}
	for scope := range into.fenced {
		var own clockArray
		for lane := range lanes.Lanes() {
			own[lane] = views[lane].fenced[scope].clock
		}
		if own != (clockArray{}) {
			into.fenced[scope].visible = join(into.fenced[scope].visible, o.blockClock(clockArray{}, warp, new(own)))
		}
	}
	for lane := range lanes.Lanes() {
		o.joinView(into, &views[lane])
	}
}

// viewsToUpdate returns a warp's views, to be changed. The check of shared memory catches up
// first, since it must judge its accesses by the views that they were made with.
func (r *RaceDetector) viewsToUpdate(warp int, lanes access.Mask) []View {
	s := r.global.views
	if r.replayLog(); s.threads == nil {
		s.threads = make([]View, r.warps*access.WarpSize)
	}
	s.used, s.changed, r.lastRelease = true, true, releaseKey{}
	if lanes != access.AllLanes {
		s.nonuniform |= 1 << warp
	}
	return s.threads[warp*access.WarpSize:][:access.WarpSize]
}

// Barrier orders all that the block has done before all that it does next. It
// must also be called when the block ends.
func (r *RaceDetector) Barrier() {
	r.endBarrierInterval()
	r.global.lastBarrier, r.shared.lastBarrier = r.clocks, r.clocks
	if o := &r.global; o.changed {
		for warp := range r.warps {
			o.joinViewsInto(&o.atBarrier, warp, access.AllLanes)
		}
		for thread := range o.threads {
			o.threads[thread] = o.atBarrier
		}
		o.changed, o.nonuniform = false, 0
	}
	r.lastRelease = releaseKey{}
}

// SyncLanes is a barrier among some lanes of a warp.
func (r *RaceDetector) SyncLanes(warp int, lanes access.Mask) {
	o := &r.global
	if lanes == access.AllLanes {
		o.lastSyncWarp[warp] = r.clocks[warp]
		if r.appendLog(warp); !o.nonuniform.Has(warp) {
			return
		}
	}
	var pooled View
	if o.joinViewsInto(&pooled, warp, lanes); lanes != access.AllLanes {
		pooled.acquired = join(pooled.acquired, o.clockOfLanes(warp, lanes, r.clocks[warp]))
	}
	views := r.viewsToUpdate(warp, lanes)
	for lane := range lanes.Lanes() {
		views[lane] = pooled
	}
	if lanes == access.AllLanes {
		o.nonuniform &^= 1 << warp
	}
}

// SyncWarps is a barrier among the warps whose bits are set.
func (r *RaceDetector) SyncWarps(warps access.Mask) {
	pooled := new(View)
	for warp := range warps.Lanes() {
		r.ReleaseTo(warp, pooled)
	}
	for warp := range warps.Lanes() {
		r.AcquireFrom(warp, pooled)
	}
}

// releaseKey is a call of Publish. When each lane arrives at an mbarrier, all but the first repeat it.
type releaseKey struct {
	to    *View
	warp  int
	clock uint32
}

// ReleaseTo adds to a view what a warp has done, and all that is ordered before that.
func (r *RaceDetector) ReleaseTo(warp int, to *View) {
	if now := (releaseKey{to, warp, r.clocks[warp]}); now != r.lastRelease {
		r.lastRelease = now
		r.global.joinViewsInto(to, warp, access.AllLanes)
		to.acquired = join(to.acquired, r.global.clockOfLanes(warp, access.AllLanes, now.clock))
	}
}

// AcquireFrom orders all that a view holds before what the warp does next.
func (r *RaceDetector) AcquireFrom(warp int, from *View) {
	views := r.viewsToUpdate(warp, access.AllLanes)
	for lane := range views {
		r.global.joinView(&views[lane], from)
	}
}
