package sim

import (
	"slices"
	"strings"

	"warpstep/sim/access"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/schedule"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

// decoder turns one function's instructions into ops. A fault in an instruction
// is noted with fail, and decoding goes on with harmless values.
type decoder struct {
	*program
	*function
	named         map[inputKey]simd.Reg
	scratch       map[scratchKey]simd.Reg
	forms         []affine // by register, once a shared access needs them
	isAccumulator map[ptx.Reg]bool

	speculative map[*ptx.Instruction]*speculativeLoad
	gates       map[*ptx.Instruction][]gate

	segment *segment
	in      *schedule.Instruction
	failure string
}

// decoders decode by mnemonic. Any that is not here is arithmetic.
var decoders = map[string]func(*decoder){
	"add": (*decoder).add, "mov": (*decoder).move, "cvta": (*decoder).convertAddress, "isspacep": (*decoder).testSpace,

	"ld": (*decoder).load, "ldu": (*decoder).load, "st": (*decoder).store,
	"atom": (*decoder).atomic, "red": (*decoder).atomic, "cp": (*decoder).asyncCopy,
	"membar": (*decoder).fence, "fence": (*decoder).fence,
	"prefetch": (*decoder).hint, "prefetchu": (*decoder).hint, "nanosleep": (*decoder).hint,
	"applypriority": (*decoder).hint, "createpolicy": (*decoder).cachePolicy,
	"griddepcontrol": (*decoder).hint, // launches never overlap here

	"wmma": (*decoder).wmma, "mma": (*decoder).multiplyFragments,
	"ldmatrix": (*decoder).matrixRows, "stmatrix": (*decoder).matrixRows, "movmatrix": (*decoder).transposeFragment,

	"wgmma": (*decoder).wgmma, "mbarrier": (*decoder).mbarrier, "setmaxnreg": (*decoder).hint,

	"shfl": (*decoder).shuffle, "vote": (*decoder).vote, "match": (*decoder).match, "redux": (*decoder).reduce,
	"elect": (*decoder).elect, "activemask": (*decoder).activeMask, "bar": (*decoder).barrier, "barrier": (*decoder).barrier,

	"bra": (*decoder).branch, "brx": (*decoder).indirectBranch, "call": (*decoder).call,
	"ret": (*decoder).returnOrExit, "exit": (*decoder).returnOrExit, "trap": (*decoder).trap,
}

func (p *program) decode(f *function, scheduled *schedule.Function) {
	*f = function{
		Function: scheduled, segments: make([]segment, len(scheduled.Segments)), slots: scheduled.Slots,
		addresses: map[*ptx.Variable]simd.Reg{}, locals: map[*ptx.Variable]int{}, undefined: map[ptx.Reg]*check.Origin{},
	}
	d := &decoder{program: p, function: f, named: map[inputKey]simd.Reg{}, scratch: map[scratchKey]simd.Reg{}}
	f.stackBytes, f.active = layOut(f.Variables, f.locals), d.fresh(simd.Predicate)
	if f != p.kernel {
		for _, v := range slices.Concat(f.Results, f.Params) {
			f.addresses[v] = d.fresh(simd.Long)
			f.passed = append(f.passed, f.addresses[v])
		}
	}
	for _, reg := range f.Undefined {
		f.undefined[reg] = new(check.Origin)
	}
	d.findAccumulators()
	d.findSpeculation()
	f.findLocalArrays()
	for i := range f.segments {
		d.segment = &f.segments[i]
		d.segment.index = i
		d.decodeSegment(&f.Segments[i])
	}
	d.linkSameShapeAccesses()
}

func (d *decoder) decodeSegment(scheduled *schedule.Segment) {
	s := d.segment
	s.Segment, s.exit = scheduled, &op{terminator: fallThrough}
	if s.Loop != nil {
		s.exit.terminator = loopLatch(s.Loop)
	}
	for _, in := range scheduled.Instructions() {
		d.decodeInstruction(&in)
	}
	s.batches = d.batch(s.ops)
	s.cost = costOf(s.ops)
}

func (d *decoder) decodeInstruction(in *schedule.Instruction) {
	d.in, d.failure = in, ""
	decode, ok := decoders[in.Mnemonic]
	if !ok {
		decode = (*decoder).arithmetic
	}
	d.watchAccumulators(in)
	d.checkSpeculation()
	if decode(d); d.failure != "" {
		d.markUnsupported(in.Source, d.failure)
	}
	d.segment.branches = in.Jumps() && in.Guard != ptx.NoReg
	d.segment.work.MultiplyAdds += int64(in.MultiplyAdds)
	if !in.Synthetic {
		d.segment.work.Instructions++
	}
	for _, reg := range in.Reads() {
		if from := d.undefined[reg]; from != nil && from.UsedAt.Line == 0 {
			from.UsedAt = in.Source
		}
	}
	for _, reg := range in.Writes() {
		if from := d.undefined[reg]; from != nil && from.UsedAt.Line == 0 {
			from.SetAt = in.Source
		}
	}
}

func (d *decoder) fail() { d.failOn("the instruction " + d.in.Name()) }

func (d *decoder) failOn(what string) {
	if d.failure == "" {
		d.failure = what
	}
}

// require fails unless the instruction's operands are as its name demands.
func (d *decoder) require(ok bool) bool {
	if !ok {
		d.failOn("the instruction " + d.in.Name() + " with these operands")
	}
	return ok
}

// allow fails on any modifier but types and those listed. One that ends in "*"
// stands for all that start so.
func (d *decoder) allow(list string) {
	for _, modifier := range d.in.Modifiers {
		matches := func(pattern string) bool {
			prefix, open := strings.CutSuffix(pattern, "*")
			return modifier == pattern || open && strings.HasPrefix(modifier, prefix)
		}
		if ptx.TypeNamed(modifier) == ptx.NoType && !slices.ContainsFunc(strings.Fields(list), matches) {
			d.fail()
		}
	}
}

// emit adds an op to the segment, under the instruction's guard unless it has its own.
func (d *decoder) emit(o *op) *op {
	o.Instruction = d.in
	if o.guard.Kind == 0 && d.in.Guard != ptx.NoReg {
		o.guard, o.negated = d.Regs[d.in.Guard], d.in.GuardNegated
	}
	none := func(r simd.Reg) bool { return r.Kind == 0 }
	o.reads, o.writes = slices.DeleteFunc(slices.Clone(o.reads), none), slices.DeleteFunc(slices.Clone(o.writes), none)
	if o.terminator != nil {
		d.segment.exit = o
	} else {
		d.segment.ops = append(d.segment.ops, o)
	}
	return o
}

// emitLanewise adds an op that sets a register from up to two others.
func (d *decoder) emitLanewise(to, a, b simd.Reg, eval func(a, b uint64) uint64) *op {
	return d.emit(&op{reads: []simd.Reg{a, b}, writes: []simd.Reg{to}, compute: func(f simd.File, lanes access.Mask) {
		var x, y simd.Column
		f.Read(a, &x)
		f.Read(b, &y)
		for lane := range lanes.Lanes() {
			x[lane] = eval(x[lane], y[lane])
		}
		f.Write(to, &x, lanes)
	}})
}

// hint decodes an instruction that changes only timing.
func (d *decoder) hint() {}

// cachePolicy makes a handle that only hints read.
func (d *decoder) cachePolicy() { d.copy(d.operand(0), d.constant(0, simd.Long), ptx.B64) }
