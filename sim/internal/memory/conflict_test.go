package memory_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"warpstep/sim/internal/memory"
)

// Three blocks claim random spans until two meet, which a list of who touched each byte foretells.
func TestConflictsBetweenBlocks(t *testing.T) {
	const used = 400
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 1))
		store, err := memory.Reserve([]int{used, 1 << 20}[seed%2])
		if err != nil {
			t.Fatal(err)
		}
		before := make([]byte, used)
		for i := range before {
			before[i] = byte(i / 50 % 2 * random.Int())
		}
		store.Write(0, before[:used/2])
		clear(before[used/2:])
		claims, err := memory.NewConflictTracker(store)
		if err != nil {
			t.Fatal(err)
		}
		var held [3][used/memory.WordBytes + 1]memory.OwnAccesses
		var readers, writers [used]uint8
		for meets := false; !meets; {
			block, writes, low := random.IntN(len(held)), random.IntN(4) == 0, random.IntN(used)
			span := memory.Span{Low: low, High: min(used, low+1+random.IntN(1+int(seed)%90))}
			for at := span.Low; at < span.High; at++ {
				if writes {
					writers[at] |= 1 << block
				} else {
					readers[at] |= 1 << block
				}
				meets = meets || writers[at] != 0 && writers[at]|readers[at] != 1<<block
			}
			if got := claims.TryAccess(span, writes, held[block][low/memory.WordBytes:]); got == meets {
				t.Fatalf("seed %d: block %d's claim on %v gave %v", seed, block, span, got)
			}
			if writes && !meets {
				copy(store.Data[low:], slices.Repeat([]byte{0xee}, span.High-low))
				store.MarkWritten(span)
			}
		}
		claims.SwapWithUndoLog()
		if !bytes.Equal(store.Data[:used], before) || store.Written.HasAny(memory.Span{Low: used / 2, High: used}) {
			t.Fatalf("seed %d: the store was not put back", seed)
		}
		claims.Release()
		store.Release()
	}
}
