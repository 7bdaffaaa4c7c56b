package access

import (
	"slices"

	"warpstep/sim/arith"
	"warpstep/sim/ptx"
)

// Cost is counted in sectors for global memory and wavefronts for shared memory.
type Cost struct {
	Actual int
	// Ideal is the sectors that the same distinct bytes would fill if they lay
	// together, or the wavefronts that the same lanes would take with no conflict.
	Ideal int
}

// Cost prices the access. It depends only on how the lanes' addresses differ,
// and on the first of them modulo SectorBytes, or LineBytes for a paired copy.
func (a *Access) Cost() Cost {
	if a.Site.Op == Barrier || a.Mask == 0 {
		return Cost{}
	}
	if a.Space == ptx.Global {
		return a.sectors()
	}
	passes := 1
	if a.Site.CompareAndSwap {
		passes = 2
	}
	var cost Cost
	size := a.groupSize()
	for first := 0; first < WarpSize; first += size {
		switch group := a.group(first, size); {
		case group == 0:
			continue
		case a.Other != nil:
			cost.Actual += a.copyWavefronts(group)
		default:
			cost.Actual += passes * a.wavefronts(group)
		}
		cost.Ideal += passes
	}
	return cost
}

func (a *Access) sectors() Cost {
	var buffer [WarpSize]uint64
	starts := buffer[:0]
	for lane := range a.Mask.Lanes() {
		starts = append(starts, a.Addr[lane])
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	sectors := 1
	for i, start := range starts[1:] {
		if start/SectorBytes != starts[i]/SectorBytes {
			sectors++
		}
	}
	cost := Cost{sectors, min(sectors, arith.Ceil(len(starts)*a.Site.Width, SectorBytes))}
	if a.Site.BypassesL1 && a.Other != nil {
		cost.Actual = a.uncachedSectors()
		cost.Ideal = min(cost.Ideal, cost.Actual)
	}
	return cost
}

// Groups lists the sets of lanes that shared memory serves one after another.
// Only lanes of the same group can conflict.
func (a *Access) Groups() []Mask {
	var groups []Mask
	size := a.groupSize()
	for first := 0; first < WarpSize; first += size {
		if group := a.group(first, size); group != 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

func (a *Access) group(first, size int) Mask {
	return a.Mask & (AllLanes >> (WarpSize - size) << first)
}

// groupSize is as many lanes as fill the banks once, or twice as many for a wide
// load whose lanes come in pairs.
func (a *Access) groupSize() int {
	size := Banks * BankBytes / max(a.Site.Width, BankBytes)
	if size < WarpSize && a.Site.Op == Load && !a.Site.Matrix && (a.paired(1) || a.paired(2)) {
		size *= 2
	}
	return size
}

// paired reports whether each lane wants the same address as the lane whose
// number differs from its own in the given bit. An inactive partner agrees.
func (a *Access) paired(bit int) bool {
	for lane := range a.Mask.Lanes() {
		if a.Mask.Has(lane^bit) && a.Addr[lane] != a.Addr[lane^bit] {
			return false
		}
	}
	return true
}

// wavefronts is the most words that the group needs from one bank. Lanes that
// want the same word share it, except in an atomic. A wide access is aligned, so
// its further words conflict just as its first does.
func (a *Access) wavefronts(group Mask) int {
	shares := a.Site.Op != Atomic || a.Site.Aggregated
	var served [Banks]Mask // a lane for each word
	most := 1
lanes:
	for lane := range group.Lanes() {
		word := a.Addr[lane] / BankBytes
		bank := &served[word%Banks]
		for other := range bank.Lanes() {
			if shares && a.Addr[other]/BankBytes == word {
				continue lanes
			}
		}
		*bank |= 1 << lane
		most = max(most, bank.Count())
	}
	return most
}
