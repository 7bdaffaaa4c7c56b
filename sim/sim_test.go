package sim_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"warpstep/sim"
	"warpstep/sim/access"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// kernelWith wraps a body, in which %out is the array, %t the thread and %at its word.
func kernelWith(body string) string {
	return `.version 8.4
.target sm_90
.address_size 64
.entry k(.param .u64 out) {
.reg .b32 %t, %r<9>; .reg .b64 %out, %at, %rd<5>; .reg .pred %p<4>;
.shared .align 16 .b8 s[1024];
ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; mul.wide.u32 %at, %t, 4; add.s64 %at, %at, %out;
` + body + "\n}"
}

const outBytes = 4096

func row(n int) device.Dim3 { return device.Dim3{X: n, Y: 1, Z: 1} }

// run launches k on an array that starts as the given bytes, then zeros.
func run(ctx context.Context, dev device.Device, text string, start []byte, launch device.Launch) (*device.Result, []uint32, error) {
	module, err := dev.Load(ptx.NewCode(text))
	if err != nil {
		return nil, nil, err
	}
	out, err := dev.Alloc(device.Buffer{Name: "out", Bytes: outBytes})
	if err != nil {
		return nil, nil, err
	}
	data := make([]byte, outBytes)
	copy(data, start)
	if err := dev.Write(out, data); err != nil {
		return nil, nil, err
	}
	launch.Kernel, launch.Args = "k", [][]byte{binary.LittleEndian.AppendUint64(nil, uint64(out))}
	result, err := module.Launch(ctx, launch)
	words := make([]uint32, outBytes/4)
	readErr := dev.Read(data, out)
	_, decodeErr := binary.Decode(data, binary.LittleEndian, words)
	return result, words, errors.Join(err, readErr, decodeErr)
}

func mustRun(t *testing.T, body string, launch device.Launch) (*device.Result, []uint32) {
	t.Helper()
	result, words, err := run(t.Context(), sim.New(card.H100()), kernelWith(body), nil, launch)
	if err != nil {
		t.Fatal(err)
	}
	return result, words
}

// cases is how many random cases to run: a twentieth of them in the short tier.
func cases(full int) int {
	if testing.Short() {
		return full / 20
	}
	return full
}

var oneWarp = device.Launch{Grid: row(1), Block: row(32)}

func TestLanesReconverge(t *testing.T) {
	const record = "activemask.b32 %r1; st.global.u32 [%at], %r1; ret;"
	for name, body := range map[string]string{
		"if and else": `and.b32 %r1, %t, 1; setp.eq.u32 %p1, %r1, 0; @%p1 bra even; add.u32 %r2, %t, 1; bra join;
			even: add.u32 %r2, %t, 2; join: ` + record,
		"a cold block after the end": `setp.lt.u32 %p1, %t, 5; @%p1 bra cold; join: ` + record + ` cold: add.u32 %r2, %t, 1; bra join;`,
		"loops of different lengths": `mov.u32 %r2, 0; top: add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, %t; @%p1 bra top; ` + record,
		"a loop with two ways back": `mov.u32 %r2, 0; top: activemask.b32 %r1; st.global.u32 [%at], %r1; add.u32 %r2, %r2, 1;
			setp.eq.u32 %p2, %r2, 3; @%p2 ret; setp.lt.u32 %p1, %t, 9; @%p1 bra top; add.u32 %r3, %t, 1; bra top;`,
		"a loop with two ways in": `mov.u32 %r2, 0; setp.lt.u32 %p1, %t, 9; @%p1 bra b; a: add.u32 %r2, %r2, 1;
			b: setp.lt.u32 %p2, %r2, 3; @%p2 bra a; ` + record,
		"a table of branches": `and.b32 %r2, %t, 1; cases: .branchtargets a, b; brx.idx %r2, cases; a: add.u32 %r3, %t, 1; b: ` + record,
	} {
		result, words := mustRun(t, body, oneWarp)
		if len(result.Findings) > 0 || slices.ContainsFunc(words[:32], func(mask uint32) bool { return access.Mask(mask) != access.AllLanes }) {
			t.Errorf("%s: the lanes ran as %x, with findings %v", name, words[:32], result.Findings)
		}
	}
}

func TestWorkIsCounted(t *testing.T) {
	result, _ := mustRun(t, `setp.lt.u32 %p1, %t, 8; @%p1 bra skip; fma.rn.f32 %r1, %t, %t, %t; skip: ret;`, oneWarp)
	want := access.Work{Instructions: 8, LaneInstructions: 7*32 + 24, MultiplyAdds: 24, Branches: 1, DivergentBranches: 1}
	if result.Profile.Work != want {
		t.Errorf("got %+v, want %+v", result.Profile.Work, want)
	}
}

func TestContentionAndTheBusiestBlockAreCounted(t *testing.T) {
	l := oneWarp
	l.Grid.X = 5
	result, _ := mustRun(t, `and.b32 %r1, %t, 3; cvt.u64.u32 %rd1, %t; and.b64 %rd1, %rd1, 28; shl.b64 %rd1, %rd1, 2; sub.u64 %rd1, %at, %rd1;
		red.global.add.u32 [%rd1], %r1; bar.sync 0; mov.u32 %r2, %ctaid.x;
		top: sub.u32 %r2, %r2, 1; setp.ge.s32 %p1, %r2, 0; @%p1 bra top; ret;`, l)
	p := result.Profile
	if atomics := p.Total(ptx.Global, access.Atomic); atomics.Lanes != 5*32 || atomics.Serialized != 5*28 || p.Work.Barriers != 5 {
		t.Errorf("%+v, %+v", atomics, p.Work)
	}
	if mean := p.Work.Instructions / 5; p.BusiestBlock != mean+2*3 { // the last block loops twice more than the middle one
		t.Errorf("the busiest block ran %d instructions, and the mean is %d", p.BusiestBlock, mean)
	}
}

func TestCopiesAreExposedUnlessArithmeticOverlapsThem(t *testing.T) {
	const (
		prepare = `mov.u32 %r1, s; mad.lo.u32 %r2, %t, 4, %r1; setp.eq.u32 %p1, %t, 0; @%p1 mbarrier.init.shared.b64 [s+512], 32; bar.sync 0;`
		start   = `cp.async.ca.shared.global [%r2], [%at], 4;`
		compute = `fma.rn.f32 %r3, %t, %t, %t;`
		wait    = `cp.async.wait_all;`
		arrive  = `cp.async.mbarrier.arrive.noinc.shared.b64 [s+512];`
		await   = `again: mbarrier.try_wait.parity.shared.b64 %p2, [s+512], 0; @!%p2 bra again;`
	)
	for body, want := range map[string]int64{
		start + wait + compute:                                      128,
		start + wait + compute + start + wait + compute:             256,
		start + wait + start + compute + wait + compute:             0,
		strings.Repeat(compute, 8) + start + compute + wait:         128,
		compute + start + arrive + await + compute:                  128,
		compute + start + arrive + compute + await + compute + wait: 0,
	} {
		if result, _ := mustRun(t, prepare+body, oneWarp); len(result.Findings) > 0 || result.Profile.Work.ExposedCopyBytes != want {
			t.Errorf("%s: %v, %+v", body, result.Findings, result.Profile)
		}
	}
}

const countsForever = `mov.u64 %rd1, 1; top: add.u64 %rd1, %rd1, 2; setp.ne.u64 %p1, %rd1, 0; @%p1 bra top;`

func TestCancellingEndsALaunch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// Block 0 ends at once, and the others never would.
	body := `mov.u32 %r1, %ctaid.x; setp.eq.u32 %p2, %r1, 0; @%p2 ret;` + countsForever
	launch := device.Launch{Grid: row(8), Block: row(32), Budget: 1 << 62, Progress: func(int, int) { cancel() }}
	if _, _, err := run(ctx, sim.New(card.H100()), kernelWith(body), nil, launch); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestBudgetEndsALaunch(t *testing.T) {
	result, _ := mustRun(t, countsForever, device.Launch{Grid: row(1 << 20), Block: row(32), Budget: 1e5})
	if !result.Stopped || len(result.Findings) != 1 || result.Findings[0].Kind != finding.Limit || result.Findings[0].Thread.Block != 0 {
		t.Errorf("got %+v", result)
	}
}

func TestRacingBlocksGiveTheResultOfIndexOrder(t *testing.T) {
	const blocks = 300
	_, words := mustRun(t, `mov.u32 %r1, %ctaid.x; ld.global.u32 %r2, [%out]; mad.lo.u32 %r2, %r2, 31, %r1; st.global.u32 [%out], %r2;`,
		device.Launch{Grid: row(blocks), Block: row(1)})
	var want uint32
	for block := range uint32(blocks) {
		want = 31*want + block
	}
	if words[0] != want {
		t.Errorf("got %d, want %d", words[0], want)
	}
}

func TestSampleRunsOnlyItsBlocks(t *testing.T) {
	result, words := mustRun(t, `mov.u32 %r1, %ctaid.x; mul.wide.u32 %rd1, %r1, 4; add.s64 %rd1, %rd1, %out; st.global.u32 [%rd1], 1;`,
		device.Launch{Grid: row(6), Block: row(1), Sample: []int{1, 4}})
	if p := result.Profile; !slices.Equal(words[:6], []uint32{0, 1, 0, 0, 1, 0}) || p.Blocks != 6 || p.CountedBlocks != 2 || p.Counters().GlobalStoreRequests != 2 {
		t.Errorf("got %v and %+v", words[:6], p)
	}
}

func TestTraceHoldsItsWindow(t *testing.T) {
	// Each iteration is a load of the next word and a barrier, a million times over.
	body := `mov.u32 %r1, 0; top: and.b32 %r2, %r1, 255; mul.wide.u32 %rd1, %r2, 4; add.s64 %rd1, %rd1, %at; ld.volatile.global.u32 %r3, [%rd1];
		bar.sync 0; add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 1000000; @%p1 bra top;`
	result, _ := mustRun(t, body, device.Launch{Grid: row(1000), Block: row(40), Trace: &device.Window{Block: 7, Skip: 10, Steps: 3}})
	second := result.Trace.Warps[1]
	var got []string
	for _, a := range second.Accesses {
		text := fmt.Sprintf("%v %x", a.Site.Op, a.Mask)
		if array := result.Trace.ArrayAt(a.Space, a.Addr[0]); array != nil {
			text += fmt.Sprintf(" %s+%d", array.Name, a.Addr[0]-array.Base)
		}
		got = append(got, text)
	}
	if want := []string{"load ff out+148", "barrier ff", "load ff out+152"}; !slices.Equal(got, want) || !second.More || second.Barriers != 5 {
		t.Errorf("got %q, more %v, after %d barriers; want %q", got, second.More, second.Barriers, want)
	}
}

func TestUnsupportedIsNamedBeforeAnyStep(t *testing.T) {
	for instruction, name := range map[string]string{
		"frobnicate.u32 %r1, %t":              "frobnicate.u32",
		"ld.global.mmio.u32 %r1, [%at]":       "ld.global.mmio.u32",
		"add.u32 %r1, %t":                     "add.u32",
		"mov.u32 %r1, %clusterid.x":           "%clusterid.x",
		"ld.global.v4.u32 {%r1, %r2}, [%out]": "ld.global.v4.u32 with these operands",
	} {
		result, words := mustRun(t, "st.global.u32 [%at], 1; "+instruction+";", oneWarp)
		if !result.Stopped || len(result.Findings) != 1 || result.Findings[0].Kind != finding.Unsupported ||
			!strings.Contains(result.Findings[0].Message, name) || words[0] != 0 {
			t.Errorf("%s: got %+v", instruction, result)
		}
	}
}

func TestHostStaysInsideAllocations(t *testing.T) {
	dev := sim.New(card.H100())
	at, err := dev.Alloc(device.Buffer{Name: "x", Bytes: 16})
	if err != nil || at%256 != 0 {
		t.Fatalf("got %#x, %v", at, err)
	}
	_, tooLarge := dev.Alloc(device.Buffer{Bytes: sim.MemoryBytes})
	if !errors.Is(tooLarge, device.ErrOutOfMemory) {
		t.Errorf("more than all memory: got %v", tooLarge)
	}
	for i, err := range []error{dev.Write(at+1, make([]byte, 16)), dev.Read(make([]byte, 1), at-1), dev.Fill(at, 0, 17), dev.Free(at + 4), dev.Fill(0, 0, 1)} {
		if err == nil {
			t.Errorf("call %d was accepted", i)
		}
	}
	if first, second := dev.Free(at), dev.Free(at); first != nil || second == nil {
		t.Errorf("freeing twice gave %v, then %v", first, second)
	}
}

func TestMemoryAtHostAddresses(t *testing.T) {
	dev := sim.New(card.H100())
	const first, second = 0x7000_0000_0000, 0x7000_0001_0000
	for _, buffer := range []device.Buffer{{Name: "second", Bytes: 64, Address: second}, {Name: "first", Bytes: 64, Address: first}} {
		if at, err := dev.Alloc(buffer); at != buffer.Address || err != nil {
			t.Fatalf("got %#x, %v", at, err)
		}
	}
	body := fmt.Sprintf("st.u32 [%d], 7;\nst.u32 [%d], 8;\nst.u32 [%d], 9;", first+60, first+64, second-4)
	result, _, err := run(t.Context(), dev, kernelWith(body), nil, device.Launch{Grid: row(1), Block: row(1)})
	stored := make([]byte, 4)
	if err := errors.Join(err, dev.Read(stored, first+60), dev.Free(first)); err != nil || stored[0] != 7 {
		t.Fatalf("got %v, %v", stored, err)
	}
	if f := result.Findings; len(f) != 2 || *f[0].Element != (finding.Element{Array: "first", OffsetBytes: 64}) ||
		*f[1].Element != (finding.Element{Array: "second", OffsetBytes: -4}) {
		t.Errorf("got %+v", f)
	}
}

// A block forgets what it touched when it ends, so only the conflict tracker can tell of a later one.
func TestConflictingBlocksRace(t *testing.T) {
	const load, store = "ld.global.u32 %r2, [%out+512]; st.shared.u32 [s], %r2", "st.global.u32 [%out+512], %r1"
	for name, c := range map[string]struct {
		first, last string
		races       bool
	}{
		"two loads":                      {load, load, false},
		"a load, then a store":           {load, store, true},
		"a store, then a load":           {store, load, true},
		"two stores":                     {store, store, true},
		"two loads, and the last stores": {load, load + "; " + store, true},
		"neighbouring bytes":             {"st.global.u8 [%out+512], %r1", "st.global.u8 [%out+513], %r1", false},
	} {
		body := fmt.Sprintf(`mov.u32 %%r1, %%ctaid.x; setp.eq.u32 %%p1, %%r1, 39; @%%p1 bra last; setp.ne.u32 %%p1, %%r1, 0; @%%p1 ret;
			st.global.u32 [%%out], 1; %s; ret; last: %s;`, c.first, c.last)
		result, _ := mustRun(t, body, device.Launch{Grid: row(40), Block: row(1)})
		if got := len(result.Findings) == 1 && result.Findings[0].Kind == finding.Race; got != c.races || len(result.Findings) > 1 {
			t.Errorf("%s: got %v", name, result.Findings)
		}
	}
}

// The race check keeps memory in pages, and no access that it is told of may lie across two.
func TestAccessesAtTheEndOfAPage(t *testing.T) {
	result, _ := mustRun(t, "cp.async.ca.shared.global [s+510], [%out], 4; cp.async.wait_all; st.shared.u8 [s+511], 1; st.shared.u8 [s+511], 2;", oneWarp)
	if len(result.Findings) == 0 || result.Findings[0].Kind != finding.Misaligned {
		t.Errorf("a misaligned copy: got %v", result.Findings)
	}
	dev := sim.New(card.H100())
	const odd = 0x7000_0000_0004
	if _, err := dev.Alloc(device.Buffer{Name: "registered", Bytes: 1024, Address: odd}); err != nil {
		t.Fatal(err)
	}
	result, _, err := run(t.Context(), dev, kernelWith(fmt.Sprintf("st.v4.u32 [%d], {1, 2, 3, 4};", odd+508)), nil, device.Launch{Grid: row(1), Block: row(1)})
	stored := make([]byte, 1)
	if err := errors.Join(err, dev.Read(stored, odd+520)); err != nil || len(result.Findings) > 0 || stored[0] != 4 {
		t.Errorf("an array at an odd address: got %v, %v, %v", stored, result, err)
	}
}

// Blocks from the fourth on add a word that nobody wrote. The launch then starts again, which must not show.
func TestUnwrittenMemoryIsFollowedToTheFirstFinding(t *testing.T) {
	const blocks = 200
	result, words := mustRun(t, `mov.u32 %r1, %ctaid.x; setp.lt.u32 %p1, %r1, 3; @%p1 st.shared.u32 [s], 5; ld.shared.u32 %r2, [s];
		mul.wide.u32 %rd1, %r1, 4; add.s64 %rd1, %rd1, %out; ld.global.u32 %r3, [%rd1]; add.u32 %r3, %r3, %r2; add.u32 %r3, %r3, 1; st.global.u32 [%rd1], %r3;`,
		device.Launch{Grid: row(blocks), Block: row(1)})
	want := append([]uint32{6, 6, 6}, slices.Repeat([]uint32{1}, blocks-3)...)
	if f := result.Findings; len(f) != 1 || f[0].Kind != finding.Uninitialized || f[0].Thread.Block != 3 || !slices.Equal(words[:blocks], want) {
		t.Fatalf("got %v and %v", f, words[:blocks])
	}
	if stores := result.Profile.Counters().GlobalStoreRequests; stores != blocks {
		t.Errorf("counted %d stores", stores)
	}
}

func TestAnotherUnwrittenReadIsFoundInALaterBlock(t *testing.T) {
	result, _ := mustRun(t, `ld.shared.u32 %r2, [s]; setp.eq.u32 %p1, %r2, -1; @%p1 ret;
		mov.u32 %r1, %ctaid.x; setp.ne.u32 %p2, %r1, 60; @%p2 ret;
		ld.shared.u32 %r3, [s+64]; st.global.u32 [%at], %r3;`, device.Launch{Grid: row(200), Block: row(1)})
	if f := result.Findings; len(f) != 2 || f[0].Thread.Block != 0 || f[1].Kind != finding.Uninitialized || f[1].Thread.Block != 60 {
		t.Errorf("got %v", f)
	}
}

// The first block's unwritten word is explained by its race, so the last block's must still be found.
func TestARaceDoesNotEndTheSearchForUnwrittenMemory(t *testing.T) {
	result, _ := mustRun(t, `.shared .b32 other; mov.u32 %r1, %ctaid.x; mov.u32 %r5, s; mad.lo.u32 %r6, %t, 4, %r5; xor.b32 %r7, %r6, 128;
		st.shared.u32 [%r6], %t; ld.shared.u32 %r2, [%r7]; setp.lt.u32 %p1, %r1, 99; setp.eq.and.u32 %p1, %t, 0, %p1; @%p1 st.shared.u32 [other], 1;
		bar.sync 0; ld.shared.u32 %r3, [other]; setp.lt.u32 %p2, %r1, 99; selp.b32 %r2, %r2, %r3, %p2; setp.eq.u32 %p3, %r2, 0; @%p3 ret; ret;`,
		device.Launch{Grid: row(100), Block: row(64)})
	if f := result.Findings; len(f) != 2 || f[0].Kind != finding.Race || f[1].Kind != finding.Uninitialized || f[1].Thread.Block != 99 {
		t.Errorf("got %v", f)
	}
}

func TestStartingAgainUndoesMisalignedStores(t *testing.T) {
	_, words := mustRun(t, `ld.global.u32 %r1, [%out+1]; add.u32 %r1, %r1, 1; st.global.u32 [%out+1], %r1;
		ld.shared.u32 %r2, [s]; setp.eq.u32 %p1, %r2, 0; @%p1 ret; ret;`, device.Launch{Grid: row(100), Block: row(1)})
	if words[0] != 100<<8 {
		t.Errorf("got %#x", words[0])
	}
}
