package check

import (
	"math/rand/v2"
	"testing"
)

// The radix tree must agree with the plain definition: a clock for each thread, joined by maximum.
func TestJoinIsTheElementwiseMaximum(t *testing.T) {
	const blocks, threads, maxClock = 100, 64, 5
	random := rand.New(rand.NewPCG(1, 1))
	hb := happensBefore{views: newViews(blocks)}
	var want [blocks][threads]uint32
	var halves [2]*vectorClock
	for i := range 300 {
		hb.block = random.Uint32N(blocks)
		thread, clock := random.IntN(threads), 1+random.Uint32N(maxClock)
		want[hb.block][thread] = max(want[hb.block][thread], clock)
		halves[i%2] = join(halves[i%2], hb.clockOfLanes(thread/32, 1<<(thread%32), clock))
	}
	joined := join(halves[0], halves[1])
	for block := range blocks {
		for thread := range threads {
			for clock := uint32(1); clock <= maxClock; clock++ {
				if got := joined.covers(newEpoch(block, thread, clock, new(Instruction)), hb.levels); got != (clock <= want[block][thread]) {
					t.Fatalf("block %d, thread %d is at %d, but covering %d is %t", block, thread, want[block][thread], clock, got)
				}
			}
		}
	}
	if join(halves[1], joined) != joined {
		t.Error("a join that adds nothing made a new tree")
	}
}
