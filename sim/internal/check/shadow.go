package check

import (
	"cmp"
	"math/bits"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/internal/memory"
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

	shift  int     // a cell covers 1<<shift bytes
	writes []stamp // the last store, unless it was strong
	// repeaters lists, where a cell's write is marked repeated, the warps of its
	// block that stored the value.
	repeaters []access.Mask
	repeats   accessSet // and all those stores

	reads accessSet // the weak loads
	// strong has a set for each other kind of access, so that none hides one of another kind.
	strong   []accessSet
	releases []release // empty until a flag is written
}

// accessSet remembers, for each cell of a page, accesses of one kind that do not race with
// each other. One that happens before another is dropped: whatever races with it races with that too.
type accessSet struct {
	Class
	op access.Op

	// Of concurrent accesses, first and second are the two farthest apart. With only
	// __syncthreads and __syncwarp, no thread is ordered after both but not after the rest.
	first, second []stamp
	rest          []overflow // kept only in kernels with finer synchronization
}

type overflow struct {
	stamps []stamp
	// The first settled stamps are known to precede all that a block does from now on.
	settled int32
	block   uint32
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
		p.writes, p.repeaters, p.releases = split(p.writes, times), split(p.repeaters, times), split(p.releases, times)
		p.reads.split(times)
		p.repeats.split(times)
		for i := range p.strong {
			p.strong[i].split(times)
		}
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
	p.number, p.held, p.shift, p.writes = number, [len(p.held)]memory.Held{}, shift, zeroed(p.writes, pageBytes>>shift)
	p.repeaters, p.strong, p.releases = p.repeaters[:0], p.strong[:0], p.releases[:0]
	p.reads.empty()
	p.repeats.empty()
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

type cell interface {
	stamp | access.Mask | overflow | release
}

// zeroed reuses the room of items.
func zeroed[T cell](items []T, count int) []T {
	return append(items[:0], make([]T, count)...)
}

// split repeats each item 1<<times times.
func split[T cell](items []T, times int) []T {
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

// setFor finds or adds the set of an instruction that is not weak.
func (p *page) setFor(in *Instruction) *accessSet {
	for i := range p.strong {
		if set := &p.strong[i]; set.op == in.Op && set.Class == in.Class {
			return set
		}
	}
	p.strong = slices.Grow(p.strong, 1)[:len(p.strong)+1]
	set := &p.strong[len(p.strong)-1]
	set.empty()
	set.Class, set.op, set.first = in.Class, in.Op, zeroed(set.first, len(p.writes))
	return set
}

// hasStrong reports whether any access to a cell that is not weak is remembered.
func (p *page) hasStrong(i int) bool {
	for s := range p.strong {
		if p.strong[s].first[i].clock != 0 {
			return true
		}
	}
	return false
}

func (s *accessSet) empty() { s.first, s.second, s.rest = s.first[:0], s.second[:0], s.rest[:0] }

func (s *accessSet) split(times int) {
	s.first, s.second, s.rest = split(s.first, times), split(s.second, times), split(s.rest, times)
	for i := range s.rest {
		s.rest[i].stamps = slices.Clone(s.rest[i].stamps)
	}
}

// latest lists a cell's first and second stamps; either may be nobody.
func (s *accessSet) latest(i int) (both [2]stamp) {
	if len(s.first) > 0 {
		both[0] = s.first[i]
	}
	if len(s.second) > 0 {
		both[1] = s.second[i]
	}
	return both
}

func (s *accessSet) forget(i int) {
	if len(s.first) > 0 {
		s.first[i] = stamp{}
	}
	if len(s.second) > 0 {
		s.second[i] = stamp{}
	}
	s.forgetRest(i)
}

func (s *accessSet) forgetRest(i int) {
	if len(s.rest) > 0 {
		s.rest[i] = overflow{stamps: s.rest[i].stamps[:0]}
	}
}

// note adds an access to one of so many cells.
func (s *accessSet) note(i, cells int, now stamp, o *order, keepAll bool) {
	if len(s.first) == 0 {
		s.first = zeroed(s.first, cells)
	}
	first, thread := s.first[i], now.thread()
	if !o.concurrent(first, thread) {
		s.first[i] = now
		return
	}
	if len(s.second) == 0 {
		s.second = zeroed(s.second, cells)
	}
	second, left := s.second[i], now
	switch farther := first.distance(now) >= first.distance(second); {
	case farther && !keepAll, !o.concurrent(second, thread):
		s.second[i] = now
		return
	case !keepAll:
		return
	case farther:
		s.second[i], left = now, second
	}
	if len(s.rest) == 0 {
		s.rest = zeroed(s.rest, cells)
	}
	s.rest[i].add(left)
}

// add keeps the list within twice the number of threads, however long they spin.
func (l *overflow) add(s stamp) {
	const worthCompacting = 64
	if len(l.stamps) == cap(l.stamps) && len(l.stamps) >= worthCompacting {
		slices.SortFunc(l.stamps, func(a, b stamp) int {
			return cmp.Or(cmp.Compare(a.block, b.block), cmp.Compare(a.thread(), b.thread()), cmp.Compare(b.clock, a.clock))
		})
		l.stamps = slices.CompactFunc(l.stamps, func(a, b stamp) bool { return !a.isOther(b) })
		l.stamps, l.settled = slices.Grow(l.stamps, len(l.stamps)), 0
	}
	l.stamps = append(l.stamps, s)
}

// concurrentWith finds an access in the list that is not ordered before the thread's next, or returns nobody.
func (l *overflow) concurrentWith(o *order, thread int) stamp {
	if l.block != o.block {
		l.block, l.settled = o.block, 0
	}
	for i := int(l.settled); i < len(l.stamps); i++ {
		s, settled := l.stamps[i], o.precedesBlock(l.stamps[i])
		if !settled && !o.unordered(s, thread) {
			continue
		}
		// Either way it goes to the front, so that the next search need not come this far.
		if l.stamps[i], l.stamps[l.settled] = l.stamps[l.settled], s; !settled {
			return s
		}
		l.settled++
	}
	return stamp{}
}

// noteRepeat records a store of the value that another thread has just stored.
func (p *page) noteRepeat(i int, now stamp, o *order, keepAll bool) {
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
	if p.repeats.latest(i)[0].clock == 0 {
		p.repeats.note(i, len(p.writes), p.writes[i], o, keepAll)
	}
	p.repeats.note(i, len(p.writes), now, o, keepAll)
	now.packed |= repeated | p.writes[i].packed&overwritesRead
	p.writes[i] = now
}

// repeatedBy reports whether a reader's own warp stored the cell's value too.
func (p *page) repeatedBy(i int, reader stamp) bool {
	write := p.writes[i]
	return write.packed&repeated != 0 && write.block == reader.block && p.repeaters[i].Has(reader.warp())
}
