package check

import (
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/ptx"
)

// A kernel with a missing barrier races at nearly every access, and checking each would make it a
// hundred times slower. So a block stops checking an array once this many accesses to it have raced.
// The first block, which shows most mistakes, has the highest limit.
const (
	firstBlockRaceLimit = 1 << 18
	racesPerThreadLimit = 4 // for each thread
)

// racedArray is one on which the running block has had a race.
type racedArray struct {
	*access.Array
	remaining     int   // racing accesses, until it is no longer checked
	first, latest epoch // of those so far
}

func (r *RaceDetector) racedOn(a *access.Array) *racedArray {
	for i := range r.raced {
		if r.raced[i].Array == a {
			return &r.raced[i]
		}
	}
	return nil
}

// countRace counts an access once, however many cells and others it races on.
func (r *RaceDetector) countRace(a *access.Array, now epoch) {
	raced := r.racedOn(a)
	switch {
	case raced == nil && r.block == 0:
		r.raced = append(r.raced, racedArray{a, firstBlockRaceLimit, now, now})
	case raced == nil:
		r.raced = append(r.raced, racedArray{a, racesPerThreadLimit * max(r.report.block.Count(), access.WarpSize), now, now})
	case raced.latest != now:
		raced.remaining, raced.latest = raced.remaining-1, now
	}
}

func (r *RaceDetector) overRaceLimit(a *access.Array) bool {
	raced := r.racedOn(a)
	return raced != nil && raced.remaining <= 0
}

// ExplainsUninitialized reports whether the block had a race on a shared array before a warp's latest
// instruction. Its uninitialized bytes then need no tracking: Merge would drop that finding.
func (r *RaceDetector) ExplainsUninitialized(a *access.Array, warp int) bool {
	if a.Space != ptx.Shared {
		return false
	}
	if r.racedOn(a) == nil && r.shared.storedBounds.High > 0 {
		r.replayLog()
	}
	raced := r.racedOn(a)
	return raced != nil && (raced.first.warp() != warp || raced.first.clock < r.clocks[warp])
}

// UninitializedLines lists the lines from which the block has used uninitialized values that no race of its own explains.
func (r *RaceDetector) UninitializedLines() (lines []ptx.Position) {
	for _, used := range r.report.usedOrigins {
		if !slices.ContainsFunc(r.raced, func(a racedArray) bool { return a.Name == used.array }) {
			lines = append(lines, used.line)
		}
	}
	return lines
}
