package advice

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/ptx"
)

// strided finds the global arrays in which a warp's lanes walk down a column, so
// that each uses a part of a sector whose rest is fetched again later.
func (s *advisor) strided() (arrays []*access.Array, visits []warpAccess) {
	for array, all := range s.arrays(ptx.Global) {
		down := slices.DeleteFunc(slices.Clone(all), func(v warpAccess) bool { return !walksDownColumn(v) })
		elements, uses := map[uint64]bool{}, 0
		for _, v := range down {
			uses += v.Mask.Count()
			for lane := range v.Mask.Lanes() {
				elements[v.Addr[lane]] = true
			}
		}
		reused := uses >= minReuse*len(elements) // that is for reuse or accumulate
		atomic := slices.ContainsFunc(all, func(v warpAccess) bool { return v.Site.Op == access.Atomic })
		if !reused && !atomic && (usesWholeSectors(down, access.AllLanes) || s.usesEveryElement(array, down[0].Site.Op)) {
			arrays, visits = append(arrays, array), append(visits, down...)
		}
	}
	return arrays, visits
}

// walksDownColumn reports whether most lanes lie the same distance, of more than a
// sector, from their neighbour.
func walksDownColumn(v warpAccess) bool {
	if cost := v.Cost(); cost.Actual < 2*cost.Ideal || fixesLanes(v.Site) {
		return false
	}
	jumps := map[int64]int{0: 0}
	for lane := range (v.Mask & (v.Mask << 1)).Lanes() {
		if jump := int64(v.Addr[lane] - v.Addr[lane-1]); max(jump, -jump) > access.SectorBytes {
			jumps[jump]++
		}
	}
	return 2*slices.Max(slices.Collect(maps.Values(jumps))) > v.Mask.Count()
}

// usesWholeSectors reports whether some lanes of the warps, over all the visits,
// use most of the bytes of the sectors that they touch.
func usesWholeSectors(visits []warpAccess, lanes access.Mask) bool {
	widths, sectors := map[uint64]int{}, map[uint64]bool{}
	for _, v := range visits {
		for lane := range (v.Mask & lanes).Lanes() {
			widths[v.Addr[lane]], sectors[v.Addr[lane]/access.SectorBytes] = v.Site.Width, true
		}
	}
	used := 0
	for _, width := range widths {
		used += width
	}
	return 2*used > len(sectors)*access.SectorBytes
}

// usesEveryElement reports whether the launch moves just as many bytes as the array
// has. Other blocks then use the rest of this one's sectors.
func (s *advisor) usesEveryElement(array *access.Array, op access.Op) bool {
	var moved int64
	for _, tally := range s.Profile.Tallies {
		if tally.Space == ptx.Global && tally.Array == array.Name && tally.Site.Op == op {
			moved += tally.Lanes * int64(tally.Site.Width)
		}
	}
	return moved*int64(s.Profile.Blocks) == int64(array.Bytes)*int64(s.Profile.CountedBlocks)
}

// coalesce prices making the strided visits along rows. Where other accesses already
// run along rows, as in a transpose, no numbering of the threads suits them all,
// and the data must change direction in shared memory.
func (s *advisor) coalesce(arrays []*access.Array, down []warpAccess) []Advice {
	if len(arrays) == 0 {
		return nil
	}
	changed, isDown, alongRows := siteCosts{}, map[*access.Access]bool{}, 0
	for _, v := range down {
		isDown[v.Access] = true
	}
	for _, a := range s.accesses() {
		switch cost := a.Cost(); {
		case isDown[a]:
			changed[siteKeyOf(a)] += float64(cost.Ideal)
		case a.Space == ptx.Global:
			if changed.add(a); cost.Ideal > 1 {
				alongRows++
			}
		}
	}
	f := s.predict(ptx.Global, arrays, changed, unchanged)
	firstWarp := slices.DeleteFunc(slices.Clone(down), func(v warpAccess) bool { return v.warp != down[0].warp })
	ownRows := usesWholeSectors(firstWarp, 1<<down[0].Mask.First())
	if ownRows && 4*alongRows < len(down) && !s.Trace.WarpDependent {
		return f.advise(Coalesce, fmt.Sprintf(
			"Each thread walks along its own row of %s, so a warp's lanes are a row apart. Give neighbouring lanes neighbouring columns: "+
				"take the column from the thread's index, and loop over the rows. If a thread carries a value along its row, as a sum does, "+
				"let it keep the row, and stage tiles of the rows in shared memory instead", names(arrays)))
	}
	return f.advise(Stage, fmt.Sprintf(
		"A warp's lanes walk down a column of %s. Stage the data in a shared tile, such as tile[32][33]: move it to or from global memory "+
			"with neighbouring lanes on neighbouring columns, and walk down columns only in the tile, with __syncthreads() between the two", names(arrays)))
}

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
