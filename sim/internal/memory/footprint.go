package memory

import (
	"cmp"
	"slices"

	"warpstep/sim/internal/simd"
)

// Footprint is the bytes that a warp covers with one or more accesses of one
// shape, counted from the address of its first lane.
type Footprint struct {
	Span                // from the first byte to the last
	Runs         []Span // in rising order, with gaps between them
	Aligned      bool   // every access is aligned if the first lane's is
	SelfOverlaps bool   // some byte is covered twice
}

// FootprintOf covers width bytes at each of the offsets from each lane's address.
func FootprintOf(shape *simd.Shape, offsets []int, width int) Footprint {
	f := Footprint{Aligned: true}
	spans := make([]Span, 0, len(offsets)*shape.Lanes.Count())
	for _, offset := range offsets {
		for lane := range shape.Lanes.Lanes() {
			low := offset + int(shape.Offsets[lane])
			f.Aligned = f.Aligned && low%width == 0
			spans = append(spans, Span{low, low + width})
		}
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Low, b.Low) })
	runs := spans[:1]
	for _, span := range spans[1:] {
		if last := &runs[len(runs)-1]; span.Low <= last.High {
			f.SelfOverlaps = f.SelfOverlaps || span.Low < last.High
			last.High = span.High
		} else {
			runs = append(runs, span)
		}
	}
	f.Runs, f.Span = slices.Clone(runs), Span{runs[0].Low, runs[len(runs)-1].High}
	return f
}

// Within reports whether the set has all of the footprint, placed at a position.
func (f *Footprint) Within(set Bits, at int) bool {
	for _, run := range f.Runs {
		if !set.HasAll(run.Moved(at)) {
			return false
		}
	}
	return true
}

// OverlapsSet reports whether the set has any of the footprint, placed at a position.
func (f *Footprint) OverlapsSet(set Bits, at int) bool {
	for _, run := range f.Runs {
		if set.HasAny(run.Moved(at)) {
			return true
		}
	}
	return false
}
