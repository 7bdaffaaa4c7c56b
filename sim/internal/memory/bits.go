package memory

import (
	"math/bits"
	"sync/atomic"
	"unsafe"
)

// Bits is a set of byte positions. Blocks that run in parallel never touch the same
// byte, but their bytes can share a word of the set, so words change atomically.
type Bits []uint64

// WordBytes is how many bytes a word of bits stands for.
const WordBytes = 64

// NewBits returns an empty set with room for so many bytes.
func NewBits(bytes int) Bits { return make(Bits, bytes/WordBytes+1) }

// Span is the bytes from Low up to, but not including, High.
type Span struct{ Low, High int }

// Moved is the span, so many bytes later.
func (s Span) Moved(by int) Span { return Span{s.Low + by, s.High + by} }

// Overlaps reports whether the spans share a byte.
func (s Span) Overlaps(other Span) bool { return s.Low < other.High && other.Low < s.High }

// words calls visit with each word that the span covers, and its bits in that
// word, until visit returns false.
func (s Span) words(visit func(word int, bits uint64) bool) bool {
	bits, last := ^uint64(0)<<(s.Low&63), s.High>>6
	for word := s.Low >> 6; word <= last; word, bits = word+1, ^uint64(0) {
		if word == last {
			bits &= 1<<(s.High&63) - 1
		}
		if !visit(word, bits) {
			return false
		}
	}
	return true
}

// HasAll reports whether every byte of the span is in the set.
func (b Bits) HasAll(s Span) bool {
	return s.words(func(word int, bits uint64) bool { return atomic.LoadUint64(&b[word])&bits == bits })
}

// Missing has a bit for each byte of a span, of fewer than 64, that is not in the set.
func (b Bits) Missing(s Span) uint64 {
	bits := atomic.LoadUint64(&b[s.Low>>6]) >> (s.Low & 63)
	if s.Low>>6 != s.High>>6 {
		bits |= atomic.LoadUint64(&b[s.High>>6]) << (-s.Low & 63)
	}
	return ^bits & (1<<((s.High-s.Low)&63) - 1)
}

// HasAny reports whether a byte of the span is in the set.
func (b Bits) HasAny(s Span) bool {
	return !s.words(func(word int, bits uint64) bool { return atomic.LoadUint64(&b[word])&bits == 0 })
}

// FirstMissing is the first byte of the span that is not in the set, or else the span's end.
func (b Bits) FirstMissing(s Span) int {
	end := s.High
	s.words(func(word int, wanted uint64) bool {
		if missing := wanted &^ atomic.LoadUint64(&b[word]); missing != 0 {
			end = word*WordBytes + bits.TrailingZeros64(missing)
		}
		return end == s.High
	})
	return end
}

// AddAtomic puts the span into a set that several goroutines may share.
func (b Bits) AddAtomic(s Span) {
	s.words(func(word int, bits uint64) bool {
		if atomic.LoadUint64(&b[word])&bits != bits {
			atomic.OrUint64(&b[word], bits)
		}
		return true
	})
}

// Add is a quicker AddAtomic, for a set that one goroutine owns.
func (b Bits) Add(s Span) {
	s.words(func(word int, bits uint64) bool { b[word] |= bits; return true })
}

// Remove takes the span out of a set that one goroutine owns.
func (b Bits) Remove(s Span) {
	s.words(func(word int, bits uint64) bool { b[word] &^= bits; return true })
}

// RemoveAtomic is Remove for a set that several goroutines may share.
func (b Bits) RemoveAtomic(s Span) {
	s.words(func(word int, bits uint64) bool { atomic.AndUint64(&b[word], ^bits); return true })
}

// Padded makes a slice that has a page to itself, for what one core writes all the time.
// That prevents false sharing, also through another core's prefetcher.
func Padded[T any](length int) []T {
	const pageBytes = 4096
	return make([]T, length, max(length, pageBytes/int(unsafe.Sizeof(*new(T)))))
}

// PaddedBits is NewBits for such a set.
func PaddedBits(bytes int) Bits { return Padded[uint64](bytes/WordBytes + 1) }

// SparseBits is a set of byte positions that takes room, and time to list, only for
// the pages in use. Several goroutines may add to it.
type SparseBits []atomic.Pointer[[pageWords]uint64]

const pageWords = 512

// NewSparseBits returns an empty set with room for so many bytes.
func NewSparseBits(bytes int) SparseBits { return make(SparseBits, bytes/(pageWords*WordBytes)+1) }

// Add puts the span into the set.
func (b SparseBits) Add(s Span) {
	s.words(func(word int, bits uint64) bool {
		page := &b[uint(word)/pageWords]
		if page.Load() == nil {
			page.CompareAndSwap(nil, new([pageWords]uint64))
		}
		if w := &page.Load()[uint(word)%pageWords]; atomic.LoadUint64(w)&bits != bits {
			atomic.OrUint64(w, bits)
		}
		return true
	})
}

// Spans lists the set in rising order, with gaps between the spans.
func (b SparseBits) Spans() (spans []Span) {
	for number := range b {
		if page := b[number].Load(); page != nil {
			for i, bits := range page {
				spans = appendRuns(spans, number*pageWords+i, bits)
			}
		}
	}
	return spans
}

// appendRuns adds the chosen bytes of a word.
func appendRuns(spans []Span, word int, mask uint64) []Span {
	for mask != 0 {
		var run Span
		run, mask = firstRun(word, mask)
		if last := len(spans) - 1; last >= 0 && spans[last].High == run.Low {
			spans[last].High = run.High
		} else {
			spans = append(spans, run)
		}
	}
	return spans
}
