package access

import "slices"

// A cp.async is recorded as a load and then a store, but its data goes straight
// from one memory to the other. What it costs depends on how the two line up.

// Pair joins a copy's load to its store, if that is what the two accesses are.
func Pair(load, store *Access) bool {
	if !load.Site.AsyncCopy || !store.Site.AsyncCopy || load.Site.Op != Load || store.Site.Index != load.Site.Index+1 || load.Mask&^store.Mask != 0 {
		return false
	}
	load.Other, store.Other = &Side{store.Mask, store.Addr}, &Side{load.Mask, load.Addr}
	return true
}

// PairCopies pairs the loads and stores of all the copies that the warp made.
func (t *WarpTrace) PairCopies() {
	for i := 1; i < len(t.Accesses); i++ {
		Pair(&t.Accesses[i-1], &t.Accesses[i])
	}
}

// Side is the lanes and addresses of one half of a copy. A lane that only fills
// with zeros has no part in the load.
type Side struct {
	Mask Mask
	Addr [WarpSize]uint64
}

// cachedWavefronts prices a group of cp.async.ca. The lanes are first split by their banks in shared
// memory, and each part again by its banks in the L1 cache, where even lanes that want the same word are serialized.
func (a *Access) cachedWavefronts(group Mask) (wavefronts int) {
	for group != 0 {
		var taken uint32
		var wanted [Banks]int
		passes := 1
		for lane := WarpSize - 1; lane >= 0; lane-- {
			bank := a.Addr[lane] / BankBytes % Banks
			if !group.Has(lane) || taken>>bank&1 != 0 {
				continue
			}
			taken, group = taken|1<<bank, group&^(1<<lane)
			if a.Other.Mask.Has(lane) {
				source := &wanted[a.Other.Addr[lane]/BankBytes%Banks]
				*source++
				passes = max(passes, *source)
			}
		}
		wavefronts += passes
	}
	return wavefronts
}

// A line holds so many of the 16-byte pieces that cp.async.cg moves.
const (
	pieceBytes = 16
	linePieces = LineBytes / pieceBytes
)

// uncachedSectors prices the load of cp.async.cg. With no L1 cache to land in, the
// card fetches for each sector of shared memory, from each line that has a piece for it.
func (a *Access) uncachedSectors() int {
	var buffer [WarpSize][2]uint64
	fetches := buffer[:0]
	for lane := range a.Mask.Lanes() {
		if fetch := [2]uint64{a.Addr[lane] / LineBytes, a.Other.Addr[lane] / SectorBytes}; !slices.Contains(fetches, fetch) {
			fetches = append(fetches, fetch)
		}
	}
	return len(fetches)
}

// sameWavefront finds the most lanes that can share the first one's wavefront. That takes
// one line to one line, and can rotate its sectors and then swizzle its pieces with an XOR.
func sameWavefront(lanes Mask, from, to *[WarpSize]uint64) (most Mask) {
	first := lanes.First()
	group := lanes & (Mask(1<<linePieces-1) << (first &^ (linePieces - 1)))
	for rotation := uint64(0); rotation < LineBytes; rotation += SectorBytes {
		swizzle := func(lane int) uint64 { return ((from[lane] + rotation) ^ to[lane]) % LineBytes }
		var along Mask
		for lane := range group.Lanes() {
			if from[lane]/LineBytes == from[first]/LineBytes && to[lane]/LineBytes == to[first]/LineBytes && swizzle(lane) == swizzle(first) {
				along |= 1 << lane
			}
		}
		if along.Count() > most.Count() {
			most = along
		}
	}
	return most
}

// copyWavefronts prices a group of a copy's store. Nsight Compute leaves out the
// source of a cp.async.cg in which some lane fills with zeros.
func (a *Access) copyWavefronts(group Mask) int {
	switch {
	case !a.Site.BypassesL1:
		return a.cachedWavefronts(group)
	case a.Other.Mask != a.Mask:
		return a.wavefronts(group)
	}
	wavefronts := 0
	for ; group != 0; wavefronts++ {
		group &^= sameWavefront(group, &a.Other.Addr, &a.Addr)
	}
	return wavefronts
}
