package sim

import (
	"context"
	"errors"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/memory"
	"warpstep/sim/ptx"
	"warpstep/sim/tensor"
)

// block runs blocks of a launch, one after another, on one goroutine.
type block struct {
	launch *launch
	done   <-chan struct{}
	plain  bool

	// These last from one block to the next.
	shared    *memory.Store
	arrays    []array // the shared ones, by the number in their addresses
	warps     []warp
	report    *check.Report
	races     *check.Races
	patterns  map[patternKey]*pattern
	debts     []int // by transfer
	lineUps   map[lineUp]int64
	tallies   map[tallyKey]access.Totals
	work      access.Work
	mostSpent int64 // by any of its blocks

	index int
	at    device.Dim3
	err   error // why it cannot go on

	spent, nextLook int64
	erasures        int        // how often bytes have become unwritten again
	steering        []uint64   // room for a loop's state
	exchanged       laneValues // room for a collective's sources
	boxed           []chunk    // room for what a TMA copy covers
	chunks          []int      // room for where that, or a wgmma's matrix, lies
	pollsGlobal     bool
	tookTicket      bool // see runTogether
	output          []byte
	copies          copiesInFlight
	relayed         map[bytePlace]*check.Unwritten // bytes to which a tainted value was stored

	mbarriers map[uint64]*mbarrier // by address
	underway  []*underway
	unfenced  memory.Bits // stored since the last proxy fence; nil if that cannot matter
	changes   int         // to barriers of any kind
	factors   tensor.Factors
	events    []access.Event

	liveWarps        int
	arrivals         [barriers + maxWarpgroups][]arrival
	leavers          []leaver
	exited, returned departure // by now, and by the last barrier
}

// errStopped says that a finding has ended the launch.
var errStopped = errors.New("stopped by a finding")

// stop ends the launch, and returns the report in which to say why.
func (b *block) stop() *check.Report {
	b.err = errStopped
	return b.report
}

func (l *launch) newBlock(ctx context.Context) *block {
	p := l.program
	b := &block{
		launch: l, done: ctx.Done(), plain: l.device.plain, report: check.NewReport(l.Grid, l.Block),
		shared:   memory.NewStore(p.DynamicSharedOffset + l.SharedBytes),
		debts:    make([]int, p.transfers),
		lineUps:  map[lineUp]int64{},
		patterns: map[patternKey]*pattern{}, tallies: map[tallyKey]access.Totals{}, relayed: map[bytePlace]*check.Unwritten{},
	}
	b.races = check.NewRaces(b.report, p.checked, b.shared, l.alone)
	b.shared.Written, b.copies.inFlight = memory.BitsApart(len(b.shared.Data)), memory.BitsApart(len(b.shared.Data))
	if b.mbarriers = map[uint64]*mbarrier{}; p.readsAsync {
		b.unfenced = memory.NewBits(len(b.shared.Data))
	}
	for i, placed := range p.Shared {
		a := access.Array{Name: placed.Variable.SourceName(), Space: ptx.Shared, Base: sharedBase(i, placed.Offset), Bytes: placed.Variable.Bytes}
		declared, _ := device.Declared(l.SharedArrays, &a)
		a.ElementBytes, a.Columns = declared.ElementBytes, declared.Columns
		if isDynamic(placed) {
			a.Bytes, a.Dynamic = l.SharedBytes, true
		}
		if p.sharedNumber(i) == i {
			b.arrays = append(b.arrays, array{Array: a, store: b.shared, start: placed.Offset})
		}
	}
	b.arrivals[0] = memory.Apart[arrival](0)
	b.makeWarps()
	return b
}

func (b *block) makeWarps() {
	const usualPaths = 4
	p, count := b.launch.program, arith.Ceil(b.launch.Block.Count(), access.WarpSize)
	memos, loops := memory.Apart[memo](count*p.transfers), memory.Apart[loopState](count*p.kernel.Loops)
	paths, lists := memory.Apart[path](count), memory.Apart[[2][usualPaths]*path](count)
	b.warps = memory.Apart[warp](count)
	for i := range b.warps {
		w := &b.warps[i]
		*w = warp{
			block: b, index: i, paths: lists[i][0][:0], spare: append(lists[i][1][:0], &paths[i]),
			memos: memos[i*p.transfers:][:p.transfers], frames: map[frameKey]*frame{},
		}
		w.root = w.newFrame(frameKey{function: p.kernel})
		w.root.loops = loops[i*p.kernel.Loops:][:p.kernel.Loops]
	}
}

func (b *block) start(index int) {
	b.index, b.at, b.err = index, b.launch.Grid.At(index), nil
	b.spent, b.nextLook, b.pollsGlobal, b.output = 0, 0, false, nil
	b.liveWarps, b.leavers, b.exited, b.returned = len(b.warps), b.leavers[:0], departure{}, departure{}
	for i := range b.arrivals {
		b.arrivals[i] = b.arrivals[i][:0]
	}
	b.copies.count, b.copies.raced = 0, 0
	clear(b.copies.inFlight)
	clear(b.relayed)
	clear(b.mbarriers)
	clear(b.unfenced)
	b.underway = nil
	b.shared.Forget(memory.Span{High: len(b.shared.Data)})
	b.erasures++
	b.races.Start(index)
	for i := range b.warps {
		b.warps[i].start()
	}
	b.checkIn()
}

// run runs one block to its end.
func (b *block) run(index int) error {
	b.start(index)
	for {
		if !b.round() {
			return b.err
		}
	}
}

// round runs each warp as far as it can go, and returns false once the block has ended.
func (b *block) round() bool {
	if b.err != nil || b.liveWarps == 0 || b.launch.Trace != nil && b.traced() {
		b.races.Barrier()
		b.mostSpent = max(b.mostSpent, b.spent)
		return false
	}
	var order []int
	if b.launch.order != nil {
		order = b.launch.order(len(b.warps))
	}
	var stuck *warp
	ran := false
	for i := range b.warps {
		if order != nil {
			i = order[i]
		}
		switch w := &b.warps[i]; {
		case w.waiting:
			stuck = w
		case w.live != 0:
			if w.run(); w.live == 0 {
				for number := range b.arrivals {
					b.open(number)
				}
			}
			ran = true
		}
	}
	if !ran {
		b.reportStuck(stuck)
	}
	return true
}

// noteWholeArrays spares the loads from a tile that is full any further look.
func (b *block) noteWholeArrays() {
	for i := range b.arrays {
		if a := &b.arrays[i]; a.wholeAt != b.erasures && b.shared.Holds(memory.Span{High: a.Bytes}.Moved(a.start)) {
			a.wholeAt = b.erasures
		}
	}
}

// reportStuck explains why no warp can run.
func (b *block) reportStuck(w *warp) {
	here := w.group(w.paths[0].waitsAt.Source, w.live)
	for i := range b.warps {
		if other := &b.warps[i]; other.waiting && other.paths[0].waitsAt.Source != here.At {
			b.stop().SplitBarrier(other.group(other.paths[0].waitsAt.Source, other.live), here)
			return
		}
	}
	b.stop().StuckBarrier(here)
}

// checkIn gives up the block if its result is no longer wanted.
func (b *block) checkIn() {
	select {
	case <-b.done:
		b.err = context.Canceled
	default:
		if b.err == nil && int64(b.index) > b.launch.stoppedAt.Load() {
			b.err = errStopped
		}
	}
}
