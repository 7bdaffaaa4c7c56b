package sim

import (
	"warpstep/sim/access"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/schedule"
	"warpstep/sim/internal/simd"
	"warpstep/sim/lower"
	"warpstep/sim/ptx"
)

// transfer is a load, store or atomic. It moves data between registers and the memory that one register
// addresses. It is one instruction, or several alike that were joined.
type transfer struct {
	index   int // among the program's
	space   ptx.Space
	address simd.Reg
	offset  int // added to it; the offsets below count from there

	size     int // of an element
	moves    []simd.Move
	parts    []check.Part // none if the transfer is only there to be counted
	requests []request

	length simd.Reg    // if set, each lane reads only so many bytes, and zeros after them
	update *atomicRule // for an atomic
	after  int64       // for a cp.async, the multiply-adds before it in its segment

	synchronizes    bool // the race check must see each lane
	polls, releases bool
	joinable        bool
	named           bool // its address is a variable's, and so the same in all lanes
	storesField     bool
	temporary       bool // it loads only temporaries
}

// request is a hardware access that a transfer is counted as.
type request struct {
	site   *access.Site
	offset int
}

const memoryModifiers = `global shared shared::cta local const param param::entry param::func v2 v4 v8
	nc ca cg cs lu cv wb wt L1::* L2::* weak volatile relaxed acquire release acq_rel cta cluster gpu sys `

func (d *decoder) load() {
	t, count := d.elementType(), d.in.Elements()
	targets := d.operand(0).Parts()
	if !d.require(len(targets) == count) || d.loadArguments(targets, t) {
		return
	}
	// A signed element may have to be extended, and so goes by way of scratch.
	regs, extended := d.results(d.operand(0), t, count), []int{}
	for i, to := range targets {
		if to.Kind == ptx.InReg && (regs[i].Kind != schedule.KindOf(t) || t.Signed() && d.Types[to.Reg].Bits() > t.Bits()) {
			regs[i], extended = d.temporary(forData, schedule.KindOf(t), i), append(extended, i)
		}
	}
	transfer := d.newTransfer(access.Load, d.in.Space(), d.operand(1), t.Bytes(), regs)
	d.deferCheck(transfer)
	d.emitTransfer(transfer, d.in.Requests)
	for _, i := range extended {
		d.copy(targets[i], regs[i], t)
	}
}

// loadArguments decodes a load of a kernel's parameter as a mere copy.
func (d *decoder) loadArguments(targets []ptx.Operand, t ptx.Type) bool {
	values := make([]simd.Reg, len(targets))
	for i := range values {
		var ok bool
		if values[i], ok = d.argument(d.operand(1), i, t); !ok {
			return false
		}
	}
	for i, to := range targets {
		d.copy(to, values[i], t)
	}
	return true
}

func (d *decoder) store() {
	t := d.elementType()
	regs := d.sources(d.operand(1), t, d.in.Elements())
	d.emitTransfer(d.newTransfer(access.Store, d.in.Space(), d.operand(0), t.Bytes(), regs), d.in.Requests)
}

func (d *decoder) elementType() ptx.Type {
	d.allow(memoryModifiers)
	if t := d.in.Type(); t.Bytes() >= 1 && t.Bytes() <= 8 && d.in.Width() <= maxWidth {
		return t
	}
	d.fail()
	return ptx.B32
}

// maxWidth is the most bytes that a lane moves at once.
const maxWidth = 32

func (p *program) newTransferIndex() int {
	p.transfers++
	return p.transfers - 1
}

func (d *decoder) newInstruction(kind access.Op, width int) *check.Instruction {
	in := &check.Instruction{Index: len(d.raceInfo.Instructions), Source: d.in.Source, Op: kind, Width: width, ElementBytes: max(1, d.in.Type().Bytes())}
	in.Sync, in.Code, in.Function = d.syncs[d.in.Instruction], d.in.Instruction, d.Function.Function
	in.MayRepeat, d.raceInfo.Instructions = d.segment.InLoop || !d.function.Kernel, append(d.raceInfo.Instructions, in)
	if d.segment.InLoop {
		in.Loop = d.flawedLoop(d.segment.index)
	}
	return in
}

// newTransfer describes an access to neighbouring elements, one for each register.
func (d *decoder) newTransfer(kind access.Op, space ptx.Space, address ptx.Operand, size int, regs []simd.Reg) *transfer {
	base, offset := d.address(address)
	if v := address.Variable; v != nil && space == ptx.Generic {
		space = v.Space
	}
	t := d.transferAt(kind, space, base, offset, size, regs)
	t.named = address.Reg == ptx.NoReg
	t.storesField = kind == access.Store && d.storesField()
	d.watchColumn(address, t)
	return t
}

func (d *decoder) transferAt(kind access.Op, space ptx.Space, base simd.Reg, offset, size int, regs []simd.Reg) *transfer {
	in := d.newInstruction(kind, size*len(regs))
	in.Cached = kind == access.Load && in.Strength < check.Volatile && !d.in.Has("cg") && !d.in.Has("cv")
	t := &transfer{
		index: d.newTransferIndex(), space: space, address: base, offset: offset, size: size,
		parts: []check.Part{{Instruction: in, Step: d.in.StepShift}},
		polls: schedule.Polls(d.in.Instruction), releases: d.raceInfo.HasReleaseAcquire && isRelease(d.in.Instruction),
		synchronizes: in.Strength != check.Weak && (kind != access.Store || in.Strength == check.Strong || d.raceInfo.BranchesOnFlag || d.raceInfo.HasReleaseAcquire),
		joinable:     in.Strength == check.Weak, temporary: true,
	}
	for i, r := range regs {
		t.moves = append(t.moves, simd.Move{Reg: r, Offset: int32(i * size)})
		t.temporary = t.temporary && d.isTemporary(r)
	}
	if space != ptx.Param && space != ptx.Local {
		d.segment.accessAt, d.segment.loads = d.in.Source, d.segment.loads || kind == access.Load
	}
	return t
}

// emitTransfer adds the op, and counts the requests with it where their
// addresses are its own. Otherwise they get ops of their own, before it.
func (d *decoder) emitTransfer(t *transfer, requests []lower.Request) *op {
	var elsewhere []lower.Request
	for _, r := range requests {
		base, offset := d.address(r.Address)
		if base == t.address && r.Lanes == access.AllLanes && r.Enable.Kind == ptx.Sink && r.When == nil && r.Layout == nil {
			t.requests = append(t.requests, request{r.Site, offset - t.offset})
		} else {
			elsewhere = append(elsewhere, r)
		}
	}
	d.count(elsewhere)
	if len(t.requests) == 0 {
		t.parts[0].Step-- // the access that stands for it has gone before
	}
	o := &op{transfer: t, reads: []simd.Reg{t.address, t.length}}
	for _, move := range t.moves {
		if t.parts[0].Op == access.Store {
			o.reads = append(o.reads, move.Reg)
		} else {
			o.writes = append(o.writes, move.Reg)
		}
	}
	return d.emit(o)
}

// count adds ops that move nothing, but are counted as the requests.
func (d *decoder) count(requests []lower.Request) {
	for _, r := range requests {
		base, offset := d.address(r.Address)
		if r.Layout != nil {
			base = d.spread(base, r.Layout, d.source(r.Stride, ptx.S32))
		}
		if v := r.Address.Variable; v != nil && r.Space == ptx.Generic {
			r.Space = v.Space
		}
		t := &transfer{index: d.newTransferIndex(), space: r.Space, address: base, offset: offset, requests: []request{{site: r.Site}}}
		d.emit(&op{transfer: t, reads: []simd.Reg{base}, guard: d.requestGuard(r)})
	}
}

// spread returns the addresses of each lane's part of a matrix.
func (d *decoder) spread(base simd.Reg, layout *lower.Layout, stride simd.Reg) simd.Reg {
	spread := d.temporary(forAddress, simd.Long, 0)
	d.emit(&op{reads: []simd.Reg{base, stride}, writes: []simd.Reg{spread}, compute: func(f simd.File, lanes access.Mask) {
		addresses := f.Longs(spread)
		f.Read(base, (*simd.Column)(addresses))
		layout.Spread(addresses, int(int32(f.Lane(stride, lanes.First()))))
	}})
	return spread
}
