package advice

import (
	"fmt"
	"maps"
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
