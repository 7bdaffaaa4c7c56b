package advice

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// widestBytes is the most that a lane moves at once.
const widestBytes = 16

// pad tries lengthening the rows of each shared array that has conflicts: those
// that it is declared with, and then whatever the lanes stride by.
func (s *advisor) pad() (advice []Advice) {
	if !slices.ContainsFunc(s.Profile.Tallies, func(t access.Tally) bool { return t.Space == ptx.Shared && t.Cost > t.Ideal }) {
		return nil
	}
	for array, visits := range s.arrays(ptx.Shared) {
		repeats := repeatsOf(visits)
		stride := conflictStride(repeats)
		if bytes, _ := element(array, visits); stride < bytes {
			continue
		}
		best, padding := s.bestPadding(array, repeats, stride)
		declared, _ := device.Declared(s.SharedArrays, array)
		change := describePadding(array, declared.Outer, visits, stride, padding)
		if declared.Outer != "" {
			// A longer row is the simpler change, so it may save a little less.
			if f, padding := s.bestPadding(array, repeats, declared.Columns*declared.ElementBytes); f.isWorthwhile() && 4*(f.before-f.after) >= 3*(best.before-best.after) {
				best, change = f, fmt.Sprintf("Lanes access different rows of %s, and conflict in the same banks. Lengthen its rows: declare %[1]s%s[%d]",
					array.Name, declared.Outer, declared.Columns+padding/declared.ElementBytes)
			}
		}
		advice = append(advice, best.advise(Pad, change)...)
	}
	return advice
}

// repeated is an access and how often it was made. Each iteration of a loop over tiles
// makes the same ones in shared memory.
type repeated struct {
	*access.Access
	times int
}

func repeatsOf(visits []warpAccess) (repeats []repeated) {
	places := map[access.Access]int{}
	for _, v := range visits {
		i, seen := places[*v.Access]
		if !seen {
			i = len(repeats)
			places[*v.Access], repeats = i, append(repeats, repeated{Access: v.Access})
		}
		repeats[i].times++
	}
	return repeats
}

// bestPadding finds the bytes to leave after every pitch.
func (s *advisor) bestPadding(array *access.Array, repeats []repeated, pitch int) (best estimate, padding int) {
	unit := max(s.paddingUnit(array), array.ElementBytes)
	if unit == 0 || pitch%unit != 0 {
		return best, 0
	}
	for bytes := unit; bytes <= min(pitch, 2*widestBytes); bytes += unit {
		if !s.hasRoomFor(array, arith.Ceil(array.Bytes, pitch)*bytes) {
			continue
		}
		if f := s.predict(ptx.Shared, []*access.Array{array}, padded(array, repeats, pitch, bytes), atWorst); padding == 0 || f.after < best.after {
			best, padding = f, bytes
		}
	}
	return best, padding
}

// conflictStride is the commonest jump between neighbouring lanes of the accesses
// that conflict: a row, or some rows.
func conflictStride(repeats []repeated) int {
	votes := map[int]int{0: 0}
	for _, v := range repeats {
		cost := v.Cost()
		for lane := range (v.Mask & (v.Mask << 1)).Lanes() {
			if jump := int(v.Addr[lane] - v.Addr[lane-1]); jump > v.Site.Width {
				votes[jump] += v.times * (cost.Actual - cost.Ideal)
			}
		}
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(a, b int) int { return votes[a] - votes[b] })
}

// writtenBytes is the width of a site's access as the kernel spells it.
func writtenBytes(site *access.Site) int { return cmp.Or(site.PartBytes, site.Width) }

// paddingUnit is the least padding that leaves every access to the array aligned.
// WMMA wants rows of a multiple of 16 bytes, whatever it then moves at a time.
func (s *advisor) paddingUnit(array *access.Array) (unit int) {
	for _, tally := range s.Profile.Tallies {
		if tally.Space == ptx.Shared && tally.Array == array.Name {
			if unit = max(unit, writtenBytes(tally.Site)); fixesLanes(tally.Site) {
				return widestBytes
			}
		}
	}
	return unit
}

// hasRoomFor reports whether an array can grow without passing the limit on static
// shared memory, or shifting a later array off the alignment that merged its accesses.
func (s *advisor) hasRoomFor(array *access.Array, growth int) bool {
	used := 0
	for _, other := range s.Trace.Arrays {
		if other.Space != ptx.Shared {
			continue
		}
		used += other.Bytes
		loses := func(t access.Tally) bool {
			return t.Space == ptx.Shared && t.Array == other.Name && growth%t.Site.Width != 0
		}
		if other.Base > array.Base && slices.ContainsFunc(s.Profile.Tallies, loses) {
			return false
		}
	}
	limit := s.card.SharedBytesPerBlock
	return used > limit || used+growth <= limit
}

// padded prices the visits with longer rows. A merged access falls apart into
// pieces as wide as the new rows are aligned.
func padded(array *access.Array, repeats []repeated, pitch, padding int) siteCosts {
	b := siteCosts{}
	aligned := (pitch + padding) & -(pitch + padding)
	for _, v := range repeats {
		site := *v.Site
		site.Width = min(site.Width, aligned)
		for part := 0; part < v.Site.Width; part += site.Width {
			a := access.Access{Site: &site, Space: ptx.Shared, Mask: v.Mask, Other: v.Other}
			for lane := range a.Mask.Lanes() {
				at := v.Addr[lane] + uint64(part)
				a.Addr[lane] = at + (at-array.Base)/uint64(pitch)*uint64(padding)
			}
			b[siteKeyOf(&a)] += float64(v.times * a.Cost().Actual)
		}
	}
	return b
}

// element gives the unit in which the source indexes an array. Where its declaration
// is unknown, that is a guess from the types in the PTX, so messages name the unit.
func element(array *access.Array, visits []warpAccess) (bytes int, name string) {
	narrowest := slices.MinFunc(visits, func(a, b warpAccess) int { return writtenBytes(a.Site) - writtenBytes(b.Site) }).Site
	switch spelled := narrowest.Instruction; {
	case array.ElementBytes > 0:
		bytes = array.ElementBytes
	case strings.HasSuffix(spelled, "64"):
		bytes = 8
	case strings.HasSuffix(spelled, "16"):
		bytes = 2
	default:
		bytes = min(writtenBytes(narrowest), access.BankBytes)
	}
	if bytes == access.BankBytes && slices.ContainsFunc(visits, func(v warpAccess) bool { return strings.HasSuffix(v.Site.Instruction, ".f32") }) {
		return bytes, "floats"
	}
	return bytes, fmt.Sprintf("elements of %d bytes", bytes)
}

// describePadding cannot assume that the stride is a row unless the array has outer extents:
// PTX keeps no trace of an array's shape.
func describePadding(array *access.Array, outer string, visits []warpAccess, pitch, padding int) string {
	bytes, units := element(array, visits)
	stride, extra := pitch/bytes, padding/bytes
	longer := func(elements int) int { return elements + arith.Ceil(elements, stride)*extra }
	why := fmt.Sprintf("Lanes access %s at a stride of %d %s, and conflict in the same banks. Leave %d unused after every %[2]d: ", array.Name, stride, units, extra)
	index := fmt.Sprintf("i into i + i / %d * %d", stride, extra)
	if outer != "" && array.Columns%stride == 0 {
		return why + fmt.Sprintf("declare %s%s[%d], and change its last index %s", array.Name, outer, longer(array.Columns), index)
	}
	return why + fmt.Sprintf("if that is a row, declare it %d long. If not, make room for %d %s in all, and change the flat index %s",
		stride+extra, longer(array.Bytes/bytes), units, index)
}
