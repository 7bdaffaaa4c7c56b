package check

import (
	"math/bits"

	"warpstep/sim/access"
	"warpstep/sim/memory"
)

const pageBytes = 512

// shadow remembers who last read and wrote each part of a store. Unless blocks run
// one at a time it is emptied for each, and so stays small and in the cache.
type shadow struct {
	store  *memory.Store
	claims *memory.Claims // nil for shared memory

	places []int32 // by page number: 1 + its place in pages, or 0
	pages  []*page
	used   int // the pages after these are spare
}

// page has a cell for each element, at the finest grain yet used on it.
type page struct {
	number int
	held   [pageBytes / memory.WordBytes]memory.Held

	shift  int // a cell covers 1<<shift bytes
	writes []stamp
	reads  []stamp // empty until something is read
	// others holds a second reader where two overlap in time. Whoever writes
	// next is not both of them, so two suffice unless it has met just those two.
	others []stamp
	// repeaters lists, where a cell's write is marked repeated, the warps of its
	// block that stored the value.
	repeaters []access.Mask
}

func newShadow(store *memory.Store, claims *memory.Claims) *shadow {
	return &shadow{store: store, claims: claims, places: make([]int32, len(store.Data)/pageBytes+1)}
}

func (s *shadow) empty() {
	for _, p := range s.pages[:s.used] {
		s.places[p.number] = 0
	}
	s.used = 0
}

// page returns the page of a position, with cells no wider than an access.
func (s *shadow) page(at, width int) *page {
	place, shift := s.places[uint(at)/pageBytes], bits.TrailingZeros(uint(width))
	if place == 0 {
		return s.addPage(at/pageBytes, shift)
	}
	p := s.pages[place-1]
	if times := p.shift - shift; times > 0 {
		p.writes, p.reads, p.others, p.repeaters = split(p.writes, times), split(p.reads, times), split(p.others, times), split(p.repeaters, times)
		p.shift = shift
	}
	return p
}

func (s *shadow) addPage(number, shift int) *page {
	if s.used == len(s.pages) {
		s.pages = append(s.pages, new(page))
	}
	p := s.pages[s.used]
	s.used++
	s.places[number] = int32(s.used)
	*p = page{
		number: number, shift: shift, writes: zeroed(p.writes, pageBytes>>shift),
		reads: p.reads[:0], others: p.others[:0], repeaters: p.repeaters[:0],
	}
	return p
}

// claim returns false if accesses to the span would meet another block's.
func (s *shadow) claim(span memory.Span, width int, op access.Op) bool {
	for low := span.Low; low < span.High && s.claims != nil; {
		high := min(span.High, (low/pageBytes+1)*pageBytes)
		if !s.claims.Claim(memory.Span{Low: low, High: high}, op != access.Load, s.page(low, width).held[low%pageBytes/memory.WordBytes:]) {
			return false
		}
		low = high
	}
	return true
}

// zeroed reuses the room of items.
func zeroed[T stamp | access.Mask](items []T, count int) []T {
	return append(items[:0], make([]T, count)...)
}

// split repeats each item 1<<times times.
func split[T stamp | access.Mask](items []T, times int) []T {
	finer := append(items, make([]T, len(items)<<times-len(items))...) //nolint:gocritic // in place, from the end
	for i := len(finer) - 1; i > 0; i-- {
		finer[i] = finer[i>>times]
	}
	return finer
}

// covered gives the cells of an aligned access.
func (p *page) covered(at, width int) (first, end int) {
	first = at & (pageBytes - 1) >> (p.shift & 7)
	return first, first + width>>(p.shift&7)
}

// readers lists the stamps of a cell's readers; either may be nobody.
func (p *page) readers(i int) (first, second stamp) {
	if len(p.others) > 0 {
		second = p.others[i]
	}
	if len(p.reads) > 0 {
		first = p.reads[i]
	}
	return first, second
}

// noteRead keeps, of the cell's readers, those that the new one does not outrank.
func (p *page) noteRead(i int, now stamp, o *order) {
	if len(p.reads) == 0 {
		p.reads = zeroed(p.reads, len(p.writes))
	}
	if !o.concurrent(p.reads[i], now.thread()) {
		p.reads[i] = now
		return
	}
	if len(p.others) == 0 {
		p.others = zeroed(p.others, len(p.writes))
	}
	// A reader from another block can never be ordered by a barrier, so it stays.
	if other := &p.others[i]; other.clock == 0 || other.block == now.block || p.reads[i].block != now.block {
		*other = now
	}
}

// noteRepeat records a store of the value that another thread has just stored.
func (p *page) noteRepeat(i int, now stamp) {
	if len(p.repeaters) == 0 {
		p.repeaters = zeroed(p.repeaters, len(p.writes))
	}
	switch write := p.writes[i]; {
	case write.block != now.block:
		p.repeaters[i] = 0
	case write.packed&repeated == 0:
		p.repeaters[i] = 1 << write.warp()
	}
	p.repeaters[i] |= 1 << now.warp()
	now.packed |= repeated
	p.writes[i] = now
}

// repeatedBy reports whether a reader's own warp stored the cell's value too.
func (p *page) repeatedBy(i int, reader stamp) bool {
	write := p.writes[i]
	return write.packed&repeated != 0 && write.block == reader.block && p.repeaters[i].Has(reader.warp())
}
