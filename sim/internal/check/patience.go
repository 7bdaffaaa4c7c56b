package check

import (
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/ptx"
)

// A kernel with a missing barrier races at nearly every access, and looking at each
// would make it a hundred times slower. So a block stops looking at an array once so
// many accesses to it have raced. The first block, which shows most mistakes, looks longest.
const (
	firstPatience = 1 << 18
	laterPatience = 4 // for each thread
)

// racedArray is one on which the running block has had a race.
type racedArray struct {
	*access.Array
	patience      int
	first, latest stamp
}

func (r *Races) racedOn(a *access.Array) *racedArray {
	for i := range r.raced {
		if r.raced[i].Array == a {
			return &r.raced[i]
		}
	}
	return nil
}

// countRace counts an access once, however many cells and others it races on.
func (r *Races) countRace(a *access.Array, now stamp) {
	raced := r.racedOn(a)
	switch {
	case raced == nil && r.block == 0:
		r.raced = append(r.raced, racedArray{a, firstPatience, now, now})
	case raced == nil:
		r.raced = append(r.raced, racedArray{a, laterPatience * max(r.report.block.Count(), access.WarpSize), now, now})
	case raced.latest != now:
		raced.patience, raced.latest = raced.patience-1, now
	}
}

func (r *Races) gaveUpOn(a *access.Array) bool {
	raced := r.racedOn(a)
	return raced != nil && raced.patience <= 0
}

// Explains reports whether the block had a race on a shared array before a warp's latest
// instruction. Unwritten bytes in it then need no following: Merge would drop that finding.
func (r *Races) Explains(a *access.Array, warp int) bool {
	if a.Space != ptx.Shared {
		return false
	}
	if r.racedOn(a) == nil && r.shared.hull.High > 0 {
		r.replay()
	}
	raced := r.racedOn(a)
	return raced != nil && (raced.first.warp() != warp || raced.first.clock < r.clocks[warp])
}

// UsedUnwritten lists the lines from which the block has used unwritten values that no race of its own explains.
func (r *Races) UsedUnwritten() (lines []ptx.Position) {
	for _, used := range r.report.unwritten {
		if !slices.ContainsFunc(r.raced, func(a racedArray) bool { return a.Name == used.array }) {
			lines = append(lines, used.line)
		}
	}
	return lines
}
