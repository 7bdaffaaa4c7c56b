package sim

import (
	"slices"

	"warpstep/sim/access"
)

// A cp.async hides its latency only if its warp computes between starting it and waiting for it. The simulator has
// no time, so a warp's clock is its multiply-adds. A copy is exposed if it was in flight for under a quarter
// of the longest stretch between two of the warp's waits: a token multiply-add hides nothing.

// overlap is a warp's account of that.
type overlap struct {
	clock, lastWait, longestStretch int64
	flights                         []flight
	// prologueBytes were waited for before any arithmetic. No pipeline can hide them, so they are forgiven once it hides others.
	prologueBytes int64
}

// flight is copies that started together, and that the simulator has completed.
type flight struct {
	started, bytes int64
	// The warp may wait for them later, at a phase of an mbarrier.
	mbarrier *mbarrier
	phase    int
}

// maxFlights bounds those of a warp that copies for others, and never waits for its copies. They are not exposed.
const maxFlights = 256

// multiplyAdds is a lane's, in as much of the segment as has been decoded.
func (s *segment) multiplyAdds() int64 {
	return s.work.MultiplyAdds + s.work.TensorMultiplyAdds/access.WarpSize
}

func (o *overlap) add(c asyncCopy) {
	bytes := int64(c.pattern.Shape.Lanes.Count() * c.pattern.Parts[0].Width)
	if last := len(o.flights) - 1; last >= 0 && o.flights[last].started == c.started && o.flights[last].mbarrier == nil {
		o.flights[last].bytes += bytes
	} else if len(o.flights) < maxFlights {
		o.flights = append(o.flights, flight{started: c.started, bytes: bytes})
	}
}

// announce ties the latest flights to an mbarrier.
func (o *overlap) announce(m *mbarrier) {
	for i := len(o.flights) - 1; i >= 0 && o.flights[i].mbarrier == nil; i-- {
		o.flights[i].mbarrier, o.flights[i].phase = m, m.phase
	}
}

// countExposedCopies judges the flights that a wait has ended. It is at an mbarrier, or at none, and so far into its segment.
func (w *warp) countExposedCopies(m *mbarrier, after int64) {
	o, exposed := &w.overlap, &w.block.work.ExposedCopyBytes
	now := o.clock + after
	o.flights = slices.DeleteFunc(o.flights, func(f flight) bool {
		if f.mbarrier != m || m != nil && f.phase == m.phase {
			return false
		}
		switch o.longestStretch, o.lastWait = max(o.longestStretch, now-o.lastWait), now; {
		case now == 0:
			*exposed, o.prologueBytes = *exposed+f.bytes, o.prologueBytes+f.bytes
		case 4*(now-f.started) < o.longestStretch:
			*exposed += f.bytes
		default:
			*exposed, o.prologueBytes = *exposed-o.prologueBytes, 0
		}
		return true
	})
}
