package memory

import "sync/atomic"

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

// Unwritten lists the parts of a span that nothing has written, in rising order.
func (s *Store) Unwritten(span Span) (spans []Span) {
	if s.Written != nil {
		span.words(func(word int, bits uint64) bool {
			spans = appendRuns(spans, word, bits&^s.Written[word])
			return true
		})
	}
	return spans
}
