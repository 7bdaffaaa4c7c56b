package sim

import (
	"slices"

	"warpstep/sim/device"
	"warpstep/sim/internal/check"
	"warpstep/sim/ptx"
)

// checkBarrierDivergence looks for threads that should have been at a block-wide barrier.
func (b *block) checkBarrierDivergence(arrivals []arrival) {
	first := arrivals[0]
	if !first.op.barrier.aligned {
		return
	}
	for i := range arrivals {
		if other := arrivals[i].op; !sameBarrier(other, first.op) {
			here, there := distinguishingLines(first.op, other)
			b.stop().DivergentBarrier(threadsAt(arrivals, first.op, here), threadsAt(arrivals, other, there))
			return
		}
	}
	for _, l := range b.exitedGroups {
		if first.frame.caller == nil && first.frame.comesAfter(l.lastAccess.index, first.segment) && b.skippedBarrier(l, first) {
			b.stop().SkippedBarrier(threadsAt(arrivals, first.op, first.op.Source), l.group)
			return
		}
	}
}

// sameBarrier goes by lines, since the compiler may copy a barrier.
func sameBarrier(a, b *op) bool {
	return a == b || a.Source.SameLine(b.Source) && a.Source.Outermost() == b.Source.Outermost()
}

// distinguishingLines gives the lines that tell two barriers from each other.
func distinguishingLines(a, b *op) (here, there ptx.Position) {
	if a.Source.SameLine(b.Source) {
		return a.Source.Outermost(), b.Source.Outermost()
	}
	return a.Source, b.Source
}

func threadsAt(arrivals []arrival, o *op, at ptx.Position) (everyone check.ThreadGroup) {
	for _, a := range slices.Backward(arrivals) {
		if sameBarrier(a.op, o) {
			count := everyone.Count
			everyone = a.warp.group(at, a.lanes)
			everyone.Count, everyone.First.Step = everyone.Count+count, everyone.First.Step-1
		}
	}
	return everyone
}

// exitCount is threads that have exited, and the branch that the last of them left by.
type exitCount struct {
	threads int
	at      *op
}

// exitedGroup is threads that have touched memory since the last barrier, and exited.
// Returning before a barrier is allowed. Running the code after it is not.
type exitedGroup struct {
	lastAccess *segment
	branch     *op // the branch that took them out of the reach of any barrier
	group      check.ThreadGroup
}

func (b *block) noteExit(w *warp, p *path) {
	if b.exited = (exitCount{b.exited.threads + p.lanes.Count(), p.branchedAt}); p.lanes == w.live {
		b.liveWarps--
	}
	if p.lastAccess == nil {
		return
	}
	if i := slices.IndexFunc(b.exitedGroups, func(l exitedGroup) bool { return l.lastAccess == p.lastAccess && l.branch == p.branchedAt }); i >= 0 {
		b.exitedGroups[i].group.Count += p.lanes.Count()
	} else {
		b.exitedGroups = append(b.exitedGroups, exitedGroup{p.lastAccess, p.branchedAt, w.group(p.lastAccess.accessAt, p.lanes)})
	}
}

// comesAfter reports whether a segment comes after a barrier's, and after any loop around that.
func (f *function) comesAfter(segment, barrier int) bool {
	for _, s := range f.Segments {
		if s.Loop != nil && s.Loop.Start <= barrier && barrier < s.Loop.End && segment <= s.Loop.End {
			return false
		}
	}
	return segment > barrier && f.Reaches(barrier, segment)
}

// skippedBarrier tells threads that skipped a barrier from threads that returned. nvcc may
// merge the last accesses before a return with those at the end of the kernel, and the
// PTX of the two is then alike. So we ask whether the branch that they left by leads to
// a return. If that is not known, we go by loads being merged far less often than stores.
func (b *block) skippedBarrier(l exitedGroup, a arrival) bool {
	if l.branch == nil || b.launch.Facts == nil {
		return l.lastAccess.loads
	}
	branch, barrier := l.branch.Source.Outermost(), a.op.Source.Outermost()
	returns, known := b.launch.Facts.EarlyReturns(branch.File)
	if !known {
		return l.lastAccess.loads
	}
	return !slices.ContainsFunc(returns, func(r device.EarlyReturn) bool {
		return r.Condition.Has(branch.Line) && !r.Body.Has(barrier.Line)
	})
}
