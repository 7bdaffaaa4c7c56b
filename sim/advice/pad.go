package advice

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// widestBytes is the most that a lane moves at once.
const widestBytes = 16

// pad tries lengthening the rows of each shared array that has conflicts: those
// that it is declared with, and then whatever the lanes stride by.
func (s *study) pad() (advice []Advice) {
	if !slices.ContainsFunc(s.Profile.Tallies, func(t access.Tally) bool { return t.Space == ptx.Shared && t.Cost > t.Ideal }) {
		return nil
	}
	for array, visits := range s.arrays(ptx.Shared) {
		repeats := repeatsOf(visits)
		stride := conflictStride(repeats)
		if stride == 0 {
			continue
		}
		best, padding := s.bestPadding(array, repeats, stride)
		words := padInWords(array, narrowest(visits), stride, padding)
		if declared, known := device.Declared(s.SharedArrays, array); known {
			// A longer row is the simpler change, so it may save a little less.
			if f, padding := s.bestPadding(array, repeats, declared.Columns*declared.ElementBytes); f.pays() && 4*(f.before-f.after) >= 3*(best.before-best.after) {
				best, words = f, fmt.Sprintf("Lanes reach into different rows of %s, and meet in the same banks. Lengthen its rows: declare %[1]s%s[%d]",
					array.Name, declared.Outer, declared.Columns+padding/declared.ElementBytes)
			}
		}
		advice = append(advice, best.advise(Pad, array, words)...)
	}
	return advice
}

// repeated is an access and how often it was made. Each turn of a loop over tiles
// makes the same ones in shared memory.
type repeated struct {
	*access.Access
	times int
}

func repeatsOf(visits []visit) (repeats []repeated) {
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
func (s *study) bestPadding(array *access.Array, repeats []repeated, pitch int) (best forecast, padding int) {
	unit := max(s.paddingUnit(array), array.ElementBytes)
	if unit == 0 || pitch%unit != 0 {
		return best, 0
	}
	for bytes := unit; bytes <= min(pitch, 2*widestBytes); bytes += unit {
		if !s.hasRoomFor(array, arith.Ceil(array.Bytes, pitch)*bytes) {
			continue
		}
		if f := s.predict(ptx.Shared, array, padded(array, repeats, pitch, bytes), atWorst); padding == 0 || f.after < best.after {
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
func (s *study) paddingUnit(array *access.Array) (unit int) {
	for _, tally := range s.Profile.Tallies {
		if tally.Space == ptx.Shared && tally.Array == array.Name {
			if unit = max(unit, writtenBytes(tally.Site)); fixesLanes(tally) {
				return widestBytes
			}
		}
	}
	return unit
}

// hasRoomFor reports whether an array can grow without passing the limit on static
// shared memory, or shifting a later array off the alignment that merged its accesses.
func (s *study) hasRoomFor(array *access.Array, growth int) bool {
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
	limit := device.H100().SharedBytesPerBlock
	return used > limit || used+growth <= limit
}

// padded prices the visits with longer rows. A merged access falls apart into
// pieces as wide as the new rows are aligned.
func padded(array *access.Array, repeats []repeated, pitch, padding int) bill {
	b := bill{}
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
			b[itemOf(&a)] += float64(v.times * a.Cost().Actual)
		}
	}
	return b
}

// narrowest is the best guess at the size of an element.
func narrowest(visits []visit) int {
	bytes := widestBytes
	for _, v := range visits {
		bytes = min(bytes, writtenBytes(v.Site))
	}
	return bytes
}

// padInWords cannot assume that the stride is a row: PTX keeps no trace of an array's shape.
func padInWords(array *access.Array, elementBytes, pitch, padding int) string {
	units := fmt.Sprintf("elements of %d bytes", elementBytes)
	if elementBytes == widestBytes { // vectors, of we know not what
		units, elementBytes = "bytes", 1
	}
	columns, extra := pitch/elementBytes, padding/elementBytes
	return fmt.Sprintf("Lanes reach into %s at a stride of %d %s, and meet in the same banks. Leave %d unused after every %[2]d: "+
		"if that is a row, declare it %[5]d long, and if not, turn the flat index i into i + i / %[2]d * %[4]d",
		array.Name, columns, units, extra, columns+extra)
}
