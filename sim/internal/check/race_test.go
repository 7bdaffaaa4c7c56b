package check

import (
	"fmt"
	"slices"
	"testing"

	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/internal/memory"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

const arrayBytes = 1024

func row(n int) device.Dim3 { return device.Dim3{X: n, Y: 1, Z: 1} }

// harness plays the simulator's part, for blocks of three warps and one array in each space.
type harness struct {
	*RaceDetector
	arrays    map[ptx.Space]*access.Array
	stores    map[ptx.Space]*memory.Store
	tracker   *memory.ConflictTracker
	mbarrier  View
	line      int  // of the running step, from 1
	byPattern bool // weak accesses try CheckPattern first
	refused   bool // an access conflicted with another block's
}

type step func(*harness)

func play(t *testing.T, kernel Kernel, serial, byPattern bool, steps ...step) *harness {
	t.Helper()
	h := &harness{byPattern: byPattern, arrays: map[ptx.Space]*access.Array{}, stores: map[ptx.Space]*memory.Store{}}
	for space, name := range map[ptx.Space]string{ptx.Shared: "s", ptx.Global: "g"} {
		h.arrays[space], h.stores[space] = &access.Array{Name: name, Space: space, Bytes: arrayBytes}, memory.NewStore(arrayBytes)
	}
	var err error
	if h.tracker, err = memory.NewConflictTracker(h.stores[ptx.Global]); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(h.tracker.Release)
	h.RaceDetector = NewRaceDetector(NewReport(row(100), row(96)), kernel, h.stores[ptx.Shared], serial)
	h.Start(0)
	for _, s := range steps {
		h.line++
		s(h)
	}
	h.Barrier()
	return h
}

var hazardNames = map[hazard]string{
	readAfterWrite: "RAW", writeAfterRead: "WAR", writeAfterWrite: "WAW", sameValueStore: "same value", narrowScope: "scope", staleLoad: "stale",
}

// races lists each hazard with its two lines, the earlier first: "RAW 1 2".
func (h *harness) races() (races []string) {
	for _, e := range h.report.entries {
		races = append(races, fmt.Sprint(hazardNames[e.hazard], " ", e.other().Line, " ", e.Line))
	}
	return races
}

// location is some bytes of an array.
type location struct {
	space     ptx.Space
	at, width int
}

var (
	s0, s1 = location{ptx.Shared, 0, 4}, location{ptx.Shared, 4, 4}
	g0, g1 = location{ptx.Global, 0, 4}, location{ptx.Global, 4, 4}
	flag   = location{ptx.Global, 512, 4}
)

// accessBy makes an instruction, and has some threads of one warp run it on one location.
func accessBy(op access.Op, sync Sync, l location, value byte, threads ...int) step {
	return func(h *harness) {
		in := &Instruction{
			Index: len(h.Instructions), Source: ptx.Position{Line: h.line}, Op: op, Width: l.width, ElementBytes: l.width,
			Sync: sync, Function: new(ptx.Function),
		}
		h.Instructions = append(h.Instructions, in)
		warp, shape := threads[0]/access.WarpSize, new(simd.Shape)
		for _, thread := range threads {
			shape.Lanes |= 1 << (thread % access.WarpSize)
		}
		var tracker *memory.ConflictTracker
		if l.space == ptx.Global {
			tracker = h.tracker
		}
		var stored []byte
		if op == access.Store {
			stored = slices.Repeat([]byte{value}, l.width)
		}
		p := &Pattern{Footprint: memory.FootprintOf(shape, []int{0}, l.width), Shape: shape, Parts: []Part{{Instruction: in}}, Array: h.arrays[l.space]}
		if h.byPattern && sync.Strength == Weak && h.CheckPattern(p, tracker, warp, l.at, 0) {
			copy(h.stores[l.space].Data[l.at:], stored)
			return
		}
		h.Tick(warp, 1)
		for _, thread := range threads {
			e := &Event{Instruction: in, Thread: finding.Thread{Block: h.block, Thread: thread}, Address: uint64(l.at), Array: p.Array}
			h.refused = !h.CheckAccess(e, tracker, l.at, stored) || h.refused
			copy(h.stores[l.space].Data[l.at:], stored)
		}
	}
}

func strong(scope Scope) Sync { return Sync{AccessClass: AccessClass{Strength: Strong, Scope: scope}} }

func load(thread int, l location) step {
	return accessBy(access.Load, Sync{Cached: true}, l, 0, thread)
}

func store(thread int, l location, value byte) step {
	return accessBy(access.Store, Sync{}, l, value, thread)
}

func atomic(thread int, l location, scope Scope) step {
	return accessBy(access.Atomic, strong(scope), l, 0, thread)
}

func setFlag(thread int) step { return accessBy(access.Store, strong(GridScope), flag, 1, thread) }

func awaitFlag(thread int) step {
	return accessBy(access.Load, Sync{AccessClass: AccessClass{Strength: Strong, SpinWaits: true}, Observes: true, Branches: true}, flag, 0, thread)
}

func fence(thread int, scope Scope) step {
	return func(h *harness) { h.Fence(thread/access.WarpSize, 1<<(thread%access.WarpSize), scope) }
}

func syncthreads(h *harness) { h.Barrier() }

func syncwarp(warp int, lanes access.Mask) step { return func(h *harness) { h.SyncLanes(warp, lanes) } }
func namedBarrier(warps access.Mask) step       { return func(h *harness) { h.SyncWarps(warps) } }
func arrive(warp int) step                      { return func(h *harness) { h.ReleaseTo(warp, &h.mbarrier) } }
func wait(warp int) step                        { return func(h *harness) { h.AcquireFrom(warp, &h.mbarrier) } }

func block(index int) step {
	return func(h *harness) {
		h.Barrier()
		h.Start(index)
	}
}

type raceCase struct {
	name  string
	steps []step
	want  []string
}

// checkRaces runs each case by both paths, which must agree.
func checkRaces(t *testing.T, kernel Kernel, cases []raceCase) {
	t.Helper()
	for _, c := range cases {
		for _, byPattern := range []bool{false, true} {
			if got := play(t, kernel, true, byPattern, c.steps...).races(); !slices.Equal(got, c.want) {
				t.Errorf("%s (by pattern: %t): got %q, want %q", c.name, byPattern, got, c.want)
			}
		}
	}
}

func TestConflictingAccesses(t *testing.T) {
	volatile := Sync{AccessClass: AccessClass{Strength: Volatile}}
	checkRaces(t, Kernel{}, []raceCase{
		{"two loads", []step{load(0, s0), load(32, s0)}, nil},
		{"one thread", []step{store(0, s0, 1), load(0, s0), store(0, s0, 2)}, nil},
		{"different words", []step{store(0, s0, 1), store(32, s1, 2), load(0, s0)}, nil},
		{"store, load", []step{store(0, s0, 1), load(32, s0)}, []string{"RAW 1 2"}},
		{"load, store", []step{load(0, s0), store(32, s0, 1)}, []string{"WAR 1 2"}},
		{"store, store", []step{store(0, s0, 1), store(32, s0, 2)}, []string{"WAW 1 2"}},
		{"in global memory", []step{store(0, g0, 1), load(32, g0), load(0, g1), store(32, g1, 1)}, []string{"RAW 1 2", "WAR 3 4"}},
		{"lanes of one warp", []step{store(0, s0, 1), load(1, s0)}, []string{"RAW 1 2"}},
		{"the same value", []step{store(0, s0, 1), store(32, s0, 1)}, []string{"same value 1 2"}},
		{"lanes of one store", []step{accessBy(access.Store, Sync{}, s0, 1, 0, 1)}, []string{"same value 1 1"}},
		{"the writer's own load hides no other", []step{load(0, s0), load(32, s0), store(0, s0, 1)}, []string{"WAR 2 3"}},
		{"adjacent bytes", []step{store(0, location{ptx.Shared, 0, 1}, 1), store(32, location{ptx.Shared, 1, 1}, 2)}, nil},
		{"a byte of a word", []step{store(0, s1, 1), load(32, location{ptx.Shared, 7, 1})}, []string{"RAW 1 2"}},
		{"a word of a vector", []step{store(0, s1, 1), load(32, location{ptx.Shared, 0, 16})}, []string{"RAW 1 2"}},
		{"two atomics", []step{atomic(0, g0, GridScope), atomic(32, g0, GridScope)}, nil},
		{"atomic, load", []step{atomic(0, g0, GridScope), load(32, g0)}, []string{"RAW 1 2"}},
		{"store, atomic", []step{store(0, g0, 1), atomic(32, g0, GridScope)}, []string{"WAW 1 2"}},
		{"volatile data", []step{accessBy(access.Store, volatile, s0, 1, 0), accessBy(access.Load, volatile, s0, 0, 1)}, []string{"RAW 1 2"}},
		{"a load that seeds an atomic", []step{atomic(0, g0, GridScope), accessBy(access.Load, Sync{AccessClass: AccessClass{Strength: Precheck}}, g0, 0, 32)}, nil},
	})
}

func TestFullBarriers(t *testing.T) {
	all := access.AllLanes
	checkRaces(t, Kernel{}, []raceCase{
		{"between", []step{store(0, s0, 1), syncthreads, load(32, s0), syncthreads, store(0, s0, 2)}, nil},
		{"between, in global memory", []step{store(0, g0, 1), syncthreads, load(32, g0)}, nil},
		{"before both", []step{load(0, s1), syncthreads, store(0, s0, 1), load(32, s0)}, []string{"RAW 3 4"}},
		{"none before the next tile", []step{store(0, s0, 1), syncthreads, load(32, s0), store(0, s0, 2)}, []string{"WAR 3 4"}},
		{"syncwarp orders its warp", []step{store(0, s0, 1), store(0, g0, 1), syncwarp(0, all), load(1, s0), load(1, g0)}, nil},
		{"syncwarp orders no other", []step{store(0, s0, 1), syncwarp(0, all), syncwarp(1, all), load(32, s0)}, []string{"RAW 1 4"}},
		{"the farthest reader is kept", []step{load(1, g0), load(32, g0), load(2, g0), syncwarp(0, all), store(0, g0, 1)}, []string{"WAR 2 5"}},
	})
}

func TestPartialBarriers(t *testing.T) {
	checkRaces(t, Kernel{HasPartialBarrier: true}, []raceCase{
		{"lanes in the mask", []step{store(0, s0, 1), syncwarp(0, 0b011), load(1, s0)}, nil},
		{"a reader outside it", []step{store(0, s0, 1), syncwarp(0, 0b011), load(2, s0)}, []string{"RAW 1 3"}},
		{"a writer outside it", []step{store(2, s0, 1), syncwarp(0, 0b011), load(1, s0)}, []string{"RAW 1 3"}},
		{"transitive", []step{store(0, s0, 1), syncwarp(0, 0b011), syncwarp(0, 0b110), load(2, s0)}, nil},
		{"in the wrong order", []step{store(0, s0, 1), syncwarp(0, 0b110), syncwarp(0, 0b011), load(2, s0)}, []string{"RAW 1 4"}},
		{"a named barrier", []step{store(0, s0, 1), namedBarrier(0b011), load(32, s0), load(64, s0)}, []string{"RAW 1 4"}},
		{"a third reader", []step{load(0, s0), load(64, s0), load(32, s0), namedBarrier(0b011), store(0, s0, 1)}, []string{"WAR 2 5"}},
		{"an mbarrier", []step{store(0, s0, 1), arrive(0), wait(1), load(32, s0)}, nil},
		{"a store after the arrival", []step{arrive(0), store(0, s0, 1), wait(1), load(32, s0)}, []string{"RAW 2 4"}},
		{"a load before the wait", []step{store(0, s0, 1), arrive(0), load(32, s0), wait(1)}, []string{"RAW 1 3"}},
	})
}

func TestReleaseAndAcquire(t *testing.T) {
	checkRaces(t, Kernel{HasFence: true, HasReleaseAcquire: true, BranchesOnFlag: true}, []raceCase{
		{"fence, flag, wait", []step{store(0, g0, 1), fence(0, GridScope), setFlag(0), block(77), awaitFlag(0), load(0, g0)}, nil},
		{"no fence", []step{store(0, g0, 1), setFlag(0), block(77), awaitFlag(0), load(0, g0)}, []string{"RAW 1 5"}},
		{"no wait", []step{store(0, g0, 1), fence(0, GridScope), setFlag(0), block(77), load(0, g0)}, []string{"RAW 1 5"}},
		{"a store after the fence", []step{load(0, g1), fence(0, GridScope), store(0, g0, 1), setFlag(0), block(77), awaitFlag(0), load(0, g0)}, []string{"RAW 3 7"}},
		{"a block's fence, within it", []step{store(0, g0, 1), fence(0, BlockScope), setFlag(0), awaitFlag(32), load(32, g0)}, nil},
		{"a block's fence, beyond it", []step{store(0, g0, 1), fence(0, BlockScope), setFlag(0), block(77), awaitFlag(0), load(0, g0)}, []string{"RAW 1 6"}},
		{"another thread fences", []step{store(0, g0, 1), fence(32, GridScope), setFlag(32), block(77), awaitFlag(0), load(0, g0)}, []string{"RAW 1 6"}},
		{"after a barrier", []step{store(0, g0, 1), syncthreads, fence(32, GridScope), setFlag(32), block(77), awaitFlag(0), load(0, g0)}, nil},
		{"another thread waits", []step{store(0, g0, 1), fence(0, GridScope), setFlag(0), block(77), awaitFlag(0), load(1, g0)}, []string{"RAW 1 6"}},
		{"and then a barrier", []step{store(0, g0, 1), fence(0, GridScope), setFlag(0), block(77), awaitFlag(0), syncthreads, load(32, g0)}, nil},
		{"an atomic continues the release", []step{store(0, g0, 1), fence(0, GridScope), setFlag(0), block(8), atomic(0, flag, GridScope), block(77), awaitFlag(0), load(0, g0)}, nil},
		{"a store ends it", []step{store(0, g0, 1), fence(0, GridScope), setFlag(0), block(8), setFlag(0), block(77), awaitFlag(0), load(0, g0)}, []string{"RAW 1 8"}},
		{"a line in L1", []step{load(0, g0), store(0, g0, 1), fence(0, GridScope), setFlag(0), block(77), awaitFlag(0), load(0, g0)}, []string{"stale 2 7"}},
		{"and a fence after the wait", []step{load(0, g0), store(0, g0, 1), fence(0, GridScope), setFlag(0), block(77), awaitFlag(0), fence(0, GridScope), load(0, g0)}, nil},
	})
}

func TestBetweenBlocks(t *testing.T) {
	checkRaces(t, Kernel{}, []raceCase{
		{"a barrier orders nothing", []step{store(0, g0, 1), syncthreads, block(1), load(0, g1), syncthreads, load(0, g0)}, []string{"RAW 1 6"}},
		{"each has its own shared memory", []step{store(0, s0, 1), block(1), store(32, s0, 2)}, nil},
		{"atomics of the grid", []step{atomic(0, g0, GridScope), block(1), atomic(0, g0, GridScope)}, nil},
		{"atomics of a block", []step{atomic(0, g0, BlockScope), block(1), atomic(0, g0, BlockScope)}, []string{"scope 1 3"}},
	})
}

func TestParallelBlocksRefuseAConflict(t *testing.T) {
	for _, c := range []struct {
		name          string
		first, second step
		refused       bool
	}{
		{"two loads", load(0, g0), load(0, g0), false},
		{"different words", store(0, g0, 1), store(0, g1, 1), false},
		{"store, load", store(0, g0, 1), load(0, g0), true},
		{"load, store", load(0, g0), store(0, g0, 1), true},
		{"two atomics", atomic(0, g0, GridScope), atomic(0, g0, GridScope), true},
	} {
		for _, byPattern := range []bool{false, true} {
			if h := play(t, Kernel{}, false, byPattern, c.first, block(1), c.second); h.refused != c.refused || h.races() != nil {
				t.Errorf("%s (by pattern: %t): refused %t, with races %q", c.name, byPattern, h.refused, h.races())
			}
		}
	}
}

func TestRaceLimitIsForOneArrayAndBlock(t *testing.T) {
	const limit = racesPerThreadLimit * 96
	steps := slices.Concat([]step{block(1), store(0, g0, 1)}, slices.Repeat([]step{load(32, g0)}, limit+10))
	if got := len(play(t, Kernel{}, true, false, steps...).races()); got != 1+limit {
		t.Errorf("got %d races, want %d", got, 1+limit)
	}
	steps = append(steps, store(0, s0, 1), load(32, s0), block(2), load(0, g0))
	if got := len(play(t, Kernel{}, true, false, steps...).races()); got != 3+limit {
		t.Errorf("with another array and another block: got %d races, want %d", got, 3+limit)
	}
}

func TestRaceMessages(t *testing.T) {
	for _, c := range []struct {
		steps        []step
		message, fix string
	}{
		{
			[]step{store(0, s1, 1), load(32, s1)},
			"Thread 32 of block 0 reads element 1 of s (bytes 4 to 7) on line 2, and thread 0 writes it on line 1, " +
				"with no barrier between the store and the load. The load can come too early and get the old value.",
			"Put __syncthreads() after the store on line 1 and before the load on line 2.",
		},
		{
			[]step{load(1, s0), store(0, s0, 1)},
			"Thread 0 of block 0 overwrites element 0 of s (bytes 0 to 3) on line 2 while thread 1 may still be reading it on line 1.",
			"Put __syncwarp() after the load on line 1, so that every thread has finished reading before the store on line 2. " +
				"The lanes of a warp do not always run in lockstep.",
		},
		{
			[]step{store(0, g0, 1), block(1), store(0, g0, 2)},
			"Thread 0 of block 1 and thread 0 of block 0 both write element 0 of g (bytes 0 to 3), on line 3 and line 1, and either may come last.",
			"Give each element to one block, or do the second step in another launch.",
		},
	} {
		got, _ := Merge([]*Report{play(t, Kernel{}, true, false, c.steps...).report}, 1)
		if len(got) != 1 || got[0].Message != c.message || got[0].Fix != c.fix {
			t.Errorf("got %+v, want %q and %q", got, c.message, c.fix)
		}
	}
}
