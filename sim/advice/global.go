package advice

import (
	"fmt"
	"math"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/ptx"
)

// minReuse is how often a block must read each element before a copy in shared
// memory is worth its barriers.
const minReuse = 4

// accumulate finds threads that store to the same element again and again, and
// prices keeping only each warp's first load and store of it.
func (s *advisor) accumulate() (advice []Advice) {
	type repeat struct {
		warp int
		op   access.Op
		addr [access.WarpSize]uint64
	}
	for array, visits := range s.arrays(ptx.Global) {
		if !isPrivate(visits) {
			continue
		}
		changed, seen := siteCosts{}, map[repeat]bool{}
		storesAgain := false
		for _, v := range visits {
			r := repeat{warp: v.warp, op: v.Site.Op}
			for lane := range v.Mask.Lanes() {
				r.addr[lane] = v.Addr[lane]
			}
			if seen[r] {
				storesAgain = storesAgain || r.op == access.Store
				changed[siteKeyOf(v.Access)] += 0
			} else {
				changed.add(v.Access)
			}
			seen[r] = true
		}
		if storesAgain {
			advice = append(advice, s.predict(ptx.Global, []*access.Array{array}, changed, unchanged).advise(Accumulate, fmt.Sprintf(
				"Each thread stores to the same element of %s again and again. Keep it in a local variable, and store it once at the end", array.Name))...)
		}
	}
	return advice
}

// isPrivate reports whether no two threads touch the same element.
func isPrivate(visits []warpAccess) bool {
	owners := map[uint64]int{}
	for _, v := range visits {
		for lane := range v.Mask.Lanes() {
			thread := v.warp*access.WarpSize + lane
			if owner, ok := owners[v.Addr[lane]]; ok && owner != thread {
				return false
			}
			owners[v.Addr[lane]] = thread
		}
	}
	return true
}

// reuse prices fetching each sector of a read-only array once for the whole block.
func (s *advisor) reuse() (advice []Advice) {
	for array, visits := range s.arrays(ptx.Global) {
		if slices.ContainsFunc(visits, func(v warpAccess) bool { return v.Site.Op != access.Load }) {
			continue
		}
		var elements []uint64
		reads, fetched := 0, 0
		for _, v := range repeatsOf(visits) {
			reads, fetched = reads+v.times*v.Mask.Count(), fetched+v.times*v.Cost().Actual
			for lane := range v.Mask.Lanes() {
				if lane == v.Mask.First() || v.Addr[lane] != elements[len(elements)-1] {
					elements = append(elements, v.Addr[lane])
				}
			}
		}
		slices.Sort(elements)
		elements = slices.Compact(elements)
		sectors := slices.CompactFunc(slices.Clone(elements), func(a, b uint64) bool { return a/access.SectorBytes == b/access.SectorBytes })
		if reads < minReuse*len(elements) {
			continue
		}
		changed := siteCosts{}
		for _, v := range visits {
			changed[siteKeyOf(v.Access)] += float64(v.Cost().Actual*len(sectors)) / float64(fetched)
		}
		advice = append(advice, s.predict(ptx.Global, []*access.Array{array}, changed, unchanged).advise(Reuse, fmt.Sprintf(
			"A block reads each of its elements of %s %d times. Have its threads copy a tile to shared memory together, along rows, and read it there",
			array.Name, reads/len(elements)))...)
	}
	return advice
}

// vectorize prices one 16-byte access wherever every lane of a warp moves all the
// elements of 16 aligned bytes one by one. Strided arrays gain more from coalescing.
func (s *advisor) vectorize(strided []*access.Array) []Advice {
	var arrays []*access.Array
	changed := siteCosts{}
	for array, visits := range s.arrays(ptx.Global) {
		wastes := func(v warpAccess) bool { return v.Cost().Actual > v.Cost().Ideal }
		if slices.Contains(strided, array) || !slices.ContainsFunc(visits, wastes) || array.Columns*array.ElementBytes%widestBytes != 0 {
			continue
		}
		if changed.addAsVectors(visits) {
			arrays = append(arrays, array)
		}
	}
	if len(arrays) == 0 {
		return nil
	}
	return s.predict(ptx.Global, arrays, changed, unchanged).advise(Vectorize, fmt.Sprintf(
		"Each thread moves neighbouring elements of %s one by one, and each time the warp requests the same sectors. "+
			"Where rows are a multiple of 16 bytes, move them as one vector, such as a float4", names(arrays)))
}

func (b siteCosts) addAsVectors(visits []warpAccess) (saves bool) {
	type vector struct {
		warp int
		op   access.Op
		mask access.Mask
		addr [access.WarpSize]uint64
	}
	vectorOf := func(v warpAccess) (whole vector, bytes uint16) {
		whole = vector{warp: v.warp, op: v.Site.Op, mask: v.Mask}
		within := v.Addr[v.Mask.First()] % widestBytes
		for lane := range v.Mask.Lanes() {
			if whole.addr[lane] = v.Addr[lane] - within; whole.addr[lane]%widestBytes != 0 || whole.op == access.Atomic {
				return whole, 0
			}
		}
		return whole, uint16(1<<v.Site.Width-1) << within
	}
	covered := map[vector]uint16{} // a bit for each byte
	for _, v := range visits {
		whole, bytes := vectorOf(v)
		covered[whole] |= bytes
	}
	for _, v := range visits {
		cost := float64(v.Cost().Actual)
		if whole, _ := vectorOf(v); covered[whole] == math.MaxUint16 && v.Site.Width < widestBytes {
			saves = true
			cost *= float64(v.Site.Width) / widestBytes // the vector needs the same sectors as each part
		}
		b[siteKeyOf(v.Access)] += cost
	}
	return saves
}
