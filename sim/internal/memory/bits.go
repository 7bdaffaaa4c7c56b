package memory

import (
	"math/bits"
	"sync/atomic"
)

// Bits is a set of byte positions. Blocks that run at once never touch the same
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

// Add is a quicker Add, for a set that one goroutine owns.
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
