package memory

import (
	"bytes"
	"math/bits"
	"slices"
	"sync/atomic"
)

// Claims tells blocks that run at once when one touches what another writes, and
// can put the store back as it was.
type Claims struct {
	store *Store
	words []claimed

	original []byte // of the written bytes; zeros are not copied, so they take no room
	written  Bits   // the store's, at the start
}

// claimed has a bit for each byte of a word.
type claimed struct{ read, readByTwo, written atomic.Uint64 }

// Held is what one block has claimed of a word.
type Held struct{ read, written uint64 }

// NewClaims starts watching a store. Release must follow.
func NewClaims(store *Store) (c *Claims, err error) {
	c = &Claims{store: store, written: slices.Clone(store.Written)}
	if c.words, err = reserve[claimed](len(store.Data)/WordBytes + 1); err != nil {
		return nil, err
	}
	if c.original, err = reserve[byte](len(store.Data)); err != nil {
		c.Release()
		return nil, err
	}
	if store.dense {
		expectAll(c.words)
		expectAll(c.original)
	}
	return c, nil
}

// Store is what the claims are on.
func (c *Claims) Store() *Store { return c.store }

// Claim must come before an access. It returns false if the span is another block's.
// The block's own claims are in held, from the span's first word on.
func (c *Claims) Claim(span Span, writes bool, held []Held) bool {
	first := span.Low / WordBytes
	return span.words(func(word int, wanted uint64) bool {
		if wanted == 0 {
			return true
		}
		mine := &held[word-first]
		if wanted &^= mine.written; writes {
			return wanted == 0 || c.write(word, wanted, mine)
		}
		return wanted&^mine.read == 0 || c.words[word].claimRead(wanted&^mine.read, mine)
	})
}

// A reader and a writer each set their bits before they look at the other's, so
// at least one of them sees that they meet.
func (w *claimed) claimRead(wanted uint64, mine *Held) bool {
	if again := w.read.Or(wanted) & wanted; again != 0 {
		w.readByTwo.Or(again)
	}
	if w.written.Load()&wanted != 0 {
		return false
	}
	mine.read |= wanted
	return true
}

func (c *Claims) write(word int, wanted uint64, mine *Held) bool {
	w := &c.words[word]
	taken := w.written.Or(wanted) & wanted
	copyChosen(c.original, c.store.Data, word, wanted&^taken)
	if taken != 0 || (w.read.Load()&^mine.read|w.readByTwo.Load())&wanted != 0 {
		return false
	}
	mine.written |= wanted
	return true
}

var zeros [WordBytes]byte

// copyChosen copies some bytes of a word to memory that is zero.
func copyChosen(to, from []byte, word int, chosen uint64) {
	for chosen != 0 {
		var run Span
		if run, chosen = firstRun(word, chosen); !bytes.Equal(from[run.Low:run.High], zeros[:run.High-run.Low]) {
			copy(to[run.Low:run.High], from[run.Low:])
		}
	}
}

// firstRun parts the lowest neighbouring bytes of a word from the rest.
func firstRun(word int, chosen uint64) (run Span, rest uint64) {
	low := bits.TrailingZeros64(chosen)
	high := low + bits.TrailingZeros64(^(chosen >> low))
	return Span{low, high}.Moved(word * WordBytes), chosen >> high << high
}

// Toggle puts the store back as it was, or, the second time, as the blocks left it.
func (c *Claims) Toggle() {
	for word := range c.words {
		for chosen := c.words[word].written.Load(); chosen != 0; {
			var run Span
			var held [WordBytes]byte
			run, chosen = firstRun(word, chosen)
			now, before := c.store.Data[run.Low:run.High], c.original[run.Low:run.High]
			copy(held[:], now)
			copy(now, before)
			copy(before, held[:])
		}
	}
	c.store.Written, c.written = c.written, c.store.Written
}

// Release gives back the room that the claims take.
func (c *Claims) Release() {
	release(c.words)
	release(c.original)
	*c = Claims{}
}
