package sim_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"warpstep/sim"
	"warpstep/sim/card"
	"warpstep/sim/device"
)

// communicator writes kernels whose threads exchange values in a few words of memory, with or
// without the synchronization that this needs. Each thread folds all that it reads into %r1,
// and stores that at the end. Its atomics and critical sections commute, so only a race can
// make the result depend on the order of the threads.
type communicator struct{ generator }

func (g *communicator) choose(choices ...string) string { return choices[g.IntN(len(choices))] }

// perhaps mostly keeps a step of a protocol.
func (g *communicator) perhaps(step string) {
	if g.IntN(6) > 0 {
		g.say("%s", step)
	}
}

// place returns a state space and an address in it: the thread's own, a neighbour's or a common one.
func (g *communicator) place() (space, address string) {
	g.say("%s; shl.b32 %%r3, %%r3, 2", g.choose("mov.u32 %r3, %id", "mov.u32 %r3, %id", "xor.b32 %r3, %id, 1", "xor.b32 %r3, %id, 32", "xor.b32 %r3, %id, 64",
		"mov.u32 %r3, 0", "mov.u32 %r3, 0", "shl.b32 %r3, %b, 6"))
	if g.IntN(2) == 0 {
		g.say("and.b32 %%r3, %%r3, 255; mov.u32 %%r5, s; add.u32 %%r5, %%r5, %%r3")
		return "shared", "[%r5]"
	}
	g.say("cvt.u64.u32 %%rd1, %%r3; add.s64 %%rd1, %%rd1, %%out")
	return "global", "[%rd1]"
}

const fold = "mad.lo.u32 %r1, %r1, 31, %r2"

func (g *communicator) access() {
	space, at := g.place()
	g.say("%s", strings.NewReplacer("SPACE", space, "AT", at).Replace(g.choose(
		"ld.SPACE.u32 %r2, AT; "+fold, "ld.SPACE.u32 %r2, AT; "+fold, "ld.volatile.SPACE.u32 %r2, AT; "+fold,
		"st.SPACE.u32 AT, %r1", "st.SPACE.u32 AT, 7", "st.volatile.SPACE.u32 AT, %r1", "red.SPACE.add.u32 AT, %r1",
		"atom.SPACE.add.u32 %r2, AT, %r1; setp.eq.u32 %p3, %r2, 0; @%p3 nanosleep.u32 1")))
}

// some runs code in only some of the threads.
func (g *communicator) some(test string, code func()) {
	g.labels++
	label := g.labels
	g.say("%s; @!%%p1 bra skip%d", test, label)
	code()
	g.say("skip%d:", label)
}

func (g *communicator) criticalSection() {
	space, at := g.place()
	lock := 1024 + 4*g.IntN(2)
	g.labels++
	g.say("spin%d: atom.global.cas.b32 %%r2, [%%out+%d], 0, 1; setp.ne.u32 %%p2, %%r2, 0; @%%p2 bra spin%[1]d", g.labels, lock)
	g.perhaps("membar.gl")
	g.say("ld.%s.u32 %%r2, %s; add.u32 %%r2, %%r2, %%r1; st.%[1]s.u32 %[2]s, %%r2", space, at)
	g.perhaps(g.choose("membar.gl", "membar.gl", "membar.cta"))
	g.say("atom.global.exch.b32 %%r2, [%%out+%d], 0", lock)
}

// lastBlock lets the block that finishes last copy what the others have written.
func (g *communicator) lastBlock() {
	g.perhaps("bar.sync 0")
	g.some("setp.eq.u32 %p1, %t, 0", func() {
		g.perhaps("membar.gl")
		g.say("atom.global.add.u32 %%r2, [%%out+1032], 1; st.shared.u32 [s+512], %%r2")
		g.perhaps("membar.gl")
	})
	g.perhaps("bar.sync 0")
	g.some("ld.shared.u32 %r2, [s+512]; setp."+g.choose("eq", "eq", "ge", "le")+".u32 %p1, %r2, "+g.choose("3", "3", "3", "1"), func() {
		g.say("ld.global.u32 %%r2, [%%at+%s]; st.global.u32 [%%at+3072], %%r2", g.choose("0", "256", "512", "768"))
	})
}

func communicatingKernel(random *rand.Rand) string {
	g := &communicator{generator{Rand: random}}
	g.say(".reg .b32 %%b, %%id; mov.u32 %%b, %%ctaid.x; mad.lo.u32 %%id, %%b, 64, %%t; mad.lo.u32 %%r1, %%id, 1000003, 17")
	g.say("mov.u32 %%r5, s; mad.lo.u32 %%r5, %%t, 4, %%r5; st.shared.u32 [%%r5], %%t; bar.sync 0")
	for range 2 + g.IntN(5) {
		few := g.choose("setp.eq.u32 %p1, %t, 0", "setp.eq.u32 %p1, %id, 0", "setp.eq.u32 %p1, %id, 255", "setp.eq.u32 %p1, %t, 33")
		switch n := g.IntN(12); {
		case n < 3:
			g.say("%s", g.choose("bar.sync 0", "bar.sync 0", "bar.warp.sync -1", "membar.gl"))
		case n < 5:
			g.some(few, g.criticalSection)
		case n < 8:
			g.some(few, g.access)
		default:
			g.access()
		}
	}
	if g.IntN(3) == 0 {
		g.lastBlock()
	}
	g.say("mul.wide.u32 %%rd1, %%id, 4; add.s64 %%rd1, %%rd1, %%out; st.global.u32 [%%rd1+2048], %%r1")
	return kernelWith(g.String())
}

// Running a kernel in other orders is an oracle that knows nothing of happens-before.
func TestKernelsWithoutFindingsIgnoreTheOrder(t *testing.T) {
	counts := map[string]int{}
	for seed := range uint64(cases(1000)) {
		random := rand.New(rand.NewPCG(seed, 2))
		text := communicatingKernel(random)
		outcome := func(dev device.Device) (*device.Result, []uint32) {
			result, words, err := run(t.Context(), dev, text, nil, device.Launch{Grid: row(4), Block: row(64)})
			if err != nil || result.Stopped {
				t.Fatalf("seed %d: %v, %+v\n%s", seed, err, result, text)
			}
			return result, words
		}
		result, usual := outcome(sim.New(card.H100()))
		differs := slices.ContainsFunc([]sim.Order{sim.Reverse, random.Perm, random.Perm}, func(order sim.Order) bool {
			_, words := outcome(sim.NewReordered(card.H100(), order))
			return !slices.Equal(words, usual)
		})
		found := len(result.Findings) > 0
		if counts[fmt.Sprintf("finding %t, differs %t", found, differs)]++; differs && !found {
			t.Fatalf("seed %d: no finding, but the result depends on the order\n%s", seed, text)
		}
	}
	if t.Log(counts); counts["finding false, differs false"] < cases(300) || counts["finding true, differs true"] < cases(300) {
		t.Error("too few kernels of one kind to test anything")
	}
}
