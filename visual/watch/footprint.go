package watch

import (
	"cmp"
	"image"
	"maps"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/panel"
)

// arrayLayout lays an array out in rows. One that is no known matrix is folded at 128
// bytes, which makes a row a cache line in global memory and a column a bank in shared.
type arrayLayout struct {
	*access.Array
	elementBytes, columns int
	length int // of a one-dimensional array in global memory; otherwise 0
}

func layoutOf(array *access.Array) arrayLayout {
	switch size := array.ElementBytes; {
	case size > 0 && array.Columns > 0:
		return arrayLayout{array, size, array.Columns, 0}
	case size > 0 && array.Space == ptx.Global:
		length := arith.Ceil(array.Bytes, size)
		return arrayLayout{array, size, max(min(access.LineBytes/size, length), 1), length}
	}
	return arrayLayout{array, access.BankBytes, access.Banks, 0}
}

func (g arrayLayout) rows() int { return arith.Ceil(g.Bytes, g.elementBytes*g.columns) }

// span is the elements from start up to end, counted along the rows.
type span struct{ start, end int }

// eachSpan yields the elements that some lanes of an access touch. Neighbouring
// lanes' spans are joined, and lanes that repeat one are counted.
func (g arrayLayout) eachSpan(a *access.Access, lanes access.Mask, yield func(s span, lanes int)) {
	var last span
	times := 0
	for lane := range (a.Mask & lanes).Lanes() {
		if !g.Holds(a.Space, a.Addr[lane]) {
			continue
		}
		offset := int(a.Addr[lane] - g.Base) //nolint:gosec // inside the array
		next := span{offset / g.elementBytes, arith.Ceil(min(offset+a.Site.Width, g.Bytes), g.elementBytes)}
		switch {
		case next == last:
			times++
		case next.start == last.end && times == 1 && (lane == access.WarpSize-1 || a.Addr[lane] != a.Addr[lane+1]):
			last.end = next.end
		default:
			if times > 0 {
				yield(last, times)
			}
			last, times = next, 1
		}
	}
	if times > 0 {
		yield(last, times)
	}
}

// cover appends a span's rectangles: one for each row that it crosses.
func (g arrayLayout) cover(areas []image.Rectangle, s span) []image.Rectangle {
	for s.start < s.end {
		row, column := s.start/g.columns, s.start%g.columns
		length := min(s.end-s.start, g.columns-column)
		areas = append(areas, image.Rect(column, row, column+length, row+1))
		s.start += length
	}
	return areas
}

// touched appends what some of a step's lanes touch of its array.
func (s step) touched(areas []image.Rectangle, lanes access.Mask) []image.Rectangle {
	g := layoutOf(s.array)
	g.eachSpan(s.Access, lanes, func(part span, _ int) { areas = g.cover(areas, part) })
	return areas
}

// accessDeltas counts touches of an array's elements, as the changes in the counts from
// each element to the next, so that a span costs two entries however long it is.
type accessDeltas map[int]touches

type touches struct{ all, reads int }

func (t accessDeltas) add(element int, change touches) {
	sum := t[element]
	t[element] = touches{sum.all + change.all, sum.reads + change.reads}
}

func (t accessDeltas) count(g arrayLayout, a *access.Access) {
	g.eachSpan(a, access.AllLanes, func(s span, lanes int) {
		change := touches{all: lanes}
		if a.Site.Op == access.Load {
			change.reads = lanes
		}
		t.add(s.start, change)
		t.add(s.end, touches{-change.all, -change.reads})
	})
}

// coverage is what a block touches of an array, and how often it reads it.
type coverage struct {
	phase           int // barriers before it
	areas           []image.Rectangle
	heat            map[panel.Mark][]image.Rectangle
	reads, elements int // by all lanes; that are read at all
}

func (t accessDeltas) coverage(g arrayLayout, phase int) coverage {
	c := coverage{phase: phase, heat: map[panel.Mark][]image.Rectangle{}}
	var level touches
	start := 0
	for _, end := range slices.Sorted(maps.Keys(t)) {
		if t[end] == (touches{}) {
			continue
		}
		if level.all > 0 {
			c.areas = g.cover(c.areas, span{start, end})
		}
		if mark := panel.HeatOf(level.reads); level.reads > 0 {
			c.heat[mark] = g.cover(c.heat[mark], span{start, end})
			c.reads += level.reads * (end - start)
			c.elements += end - start
		}
		level, start = touches{level.all + t[end].all, level.reads + t[end].reads}, end
	}
	return c
}

// footprint is a block's coverage of an array: in a whole recording, and between
// each two barriers. Tiles are derived from it, and so need no knowledge of the kernel.
type footprint struct {
	whole  coverage
	phases []coverage // in order
	result bool       // it is in global memory, and the block writes it
}

func footprints(warps [][]step) map[string]*footprint {
	type key struct {
		array *access.Array
		phase int
	}
	byPhase, wholes, prints := map[key]accessDeltas{}, map[*access.Array]accessDeltas{}, map[string]*footprint{}
	for _, s := range slices.Concat(warps...) {
		if s.array == nil {
			continue
		}
		if prints[s.array.Name] == nil {
			prints[s.array.Name], wholes[s.array] = new(footprint), accessDeltas{}
		}
		if byPhase[key{s.array, s.phase}] == nil {
			byPhase[key{s.array, s.phase}] = accessDeltas{}
		}
		byPhase[key{s.array, s.phase}].count(layoutOf(s.array), s.Access)
		if s.Space == ptx.Global && s.Site.Op != access.Load {
			prints[s.array.Name].result = true
		}
	}
	for k, t := range byPhase {
		prints[k.array.Name].phases = append(prints[k.array.Name].phases, t.coverage(layoutOf(k.array), k.phase))
		for element, change := range t {
			wholes[k.array].add(element, change)
		}
	}
	for array, t := range wholes {
		f := prints[array.Name]
		f.whole = t.coverage(layoutOf(array), 0)
		slices.SortFunc(f.phases, func(a, b coverage) int { return cmp.Compare(a.phase, b.phase) })
	}
	return prints
}

// latest is the last wanted coverage up to the given phase, or failing that the first after it.
func (f *footprint) latest(phase int, wanted func(coverage) bool) (found coverage) {
	for _, c := range f.phases {
		if wanted(c) && (c.phase <= phase || found.areas == nil) {
			found = c
		}
	}
	return found
}

// track bounds a run of tiles that holds the phase's, so that a view of it shows
// the tile sliding. It is empty for an array that is not taken in tiles.
func (f *footprint) track(phase int) (all image.Rectangle) {
	const tiles = 4
	at := slices.IndexFunc(f.phases, func(c coverage) bool { return c.phase == phase })
	if len(f.phases) < 2 || at < 0 {
		return all
	}
	for _, c := range f.phases[at/tiles*tiles : min((at/tiles+1)*tiles, len(f.phases))] {
		all = all.Union(bounds(c.areas))
	}
	return all
}

func bounds(areas []image.Rectangle) (all image.Rectangle) {
	for _, area := range areas {
		all = all.Union(area)
	}
	return all
}
