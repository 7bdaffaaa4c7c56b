package lower

import (
	"math"
	"slices"

	"warpstep/sim/ptx"
)

// IsLoop reports whether a block jumps back to its own start, either directly or,
// as clang writes it, by falling into a jump.
func IsLoop(f *ptx.Function, blocks []ptx.Block, b int) bool {
	block := blocks[b]
	return slices.Contains(block.Successors, b) || b+1 < len(blocks) && slices.Contains(block.Successors, b+1) &&
		slices.Equal(blocks[b+1].Successors, []int{b}) && blocks[b+1].End == block.End+1 && f.Body[block.End].Jumps()
}

// induction is a register that each iteration of a loop moves on by a constant.
type induction struct {
	reg    ptx.Reg
	writer int // the index of the instruction that moves it
	step   int64
	entry  value
}

// after is how far the register has moved when an iteration reaches an instruction.
func (v induction) after(iteration, index int) int64 {
	if index > v.writer {
		iteration++
	}
	return int64(iteration) * v.step
}

// loop is a block that repeats until its counter reaches a bound.
type loop struct {
	inductions []induction
	counter    induction
	bound      ptx.Reg // NoReg for 0
	last       int64   // an iteration is the last if it starts with counter - bound at or past this
	ordered    bool    // it tests with <, not !=

	iterations int   // 0 when only the run can tell
	first      int64 // counter - bound on entry, unless iterations is 0
}

// affine is what a register held at the top of an iteration, or 0 for NoReg, plus a constant.
type affine struct {
	reg    ptx.Reg
	offset int64
	known  bool
}

// affines follows copies and additions of constants through one iteration.
type affines map[ptx.Reg]affine

func (s affines) of(o ptx.Operand) affine {
	if o.Kind == ptx.Integer {
		return affine{ptx.NoReg, int64(int32(o.Bits)), true}
	}
	if written, ok := s[o.Reg]; ok && o.Kind == ptx.InReg {
		return written
	}
	return affine{o.Reg, 0, o.Kind == ptx.InReg}
}

func (s affines) run(in *ptx.Instruction) {
	result, added := s.of(in.Operand(1)), s.of(in.Operand(2))
	switch {
	case in.Guard != ptx.NoReg || in.Type().Float() || in.Operand(0).Kind != ptx.InReg:
		result.known = false
	case in.Mnemonic == "add" && added.known && added.reg == ptx.NoReg:
		result.offset += added.offset
	case in.Mnemonic != "mov":
		result.known = false
	}
	for _, reg := range in.Writes() {
		s[reg] = result
	}
}

// countedLoop describes a block of which IsLoop holds, or is nil if it has no counter.
// onEntry gives what a register holds before the first iteration.
func countedLoop(f *ptx.Function, block ptx.Block, onEntry func(ptx.Reg) value) *loop {
	body := f.Body[block.Start:block.End]
	branch := &body[len(body)-1]
	test := soleWriter(body, branch.Guard)
	if test < 0 || body[test].Mnemonic != "setp" || len(body[test].Operands) != 3 {
		return nil
	}
	l, held := new(loop), affines{}
	var compared [2]affine
	for i := range body {
		if i == test {
			compared = [2]affine{held.of(body[i].Operands[1]), held.of(body[i].Operands[2])}
		}
		held.run(&body[i])
	}
	for i := range body {
		for _, reg := range body[i].Writes() {
			if s := held[reg]; s.known && s.reg == reg && s.offset != 0 && soleWriter(body, reg) == i {
				l.inductions = append(l.inductions, induction{reg, block.Start + i, s.offset, onEntry(reg)})
			}
		}
	}
	repeatsIf := slices.Contains(branch.Targets(), block.Start) != branch.GuardNegated
	for side, sign := range []int64{1, -1} {
		counter, bound := compared[side], compared[1-side]
		i := slices.IndexFunc(l.inductions, func(v induction) bool { return v.reg == counter.reg })
		if _, varies := held[bound.reg]; i < 0 || varies || !counter.known || !bound.known {
			continue
		}
		l.counter, l.bound, l.last = l.inductions[i], bound.reg, bound.offset-counter.offset
		repeats := func(excess int64) bool { return compares(&body[test], sign*excess) == repeatsIf }
		if !repeats(-l.direction()) || repeats(0) && repeats(l.direction()) {
			return nil
		}
		if repeats(0) {
			l.last += l.direction()
		}
		l.ordered = !repeats(l.direction())
		l.count(onEntry)
		return l
	}
	return nil
}

func (l *loop) direction() int64 { return min(1, max(-1, l.counter.step)) }

func (l *loop) stride() int64 { return l.counter.step * l.direction() }

func (l *loop) count(onEntry func(ptx.Reg) value) {
	bound := constant(0)
	if l.bound != ptx.NoReg {
		bound = onEntry(l.bound)
	}
	if bound.base == l.counter.entry.base {
		l.first = int64(int32(l.counter.entry.offset - bound.offset))
		l.iterations = 1 + int((max(0, (l.last-l.first)*l.direction())+l.stride()-1)/l.stride())
	}
}

// soleWriter is the index of the one instruction that sets a register, or negative.
func soleWriter(body []ptx.Instruction, reg ptx.Reg) int {
	writes := func(in ptx.Instruction) bool { return slices.Contains(in.Writes(), reg) }
	first := slices.IndexFunc(body, writes)
	if first < 0 || body[first].Guard != ptx.NoReg || slices.ContainsFunc(body[first+1:], writes) {
		return -1
	}
	return first
}

// compares is the result of a setp whose first source exceeds its second by so much.
func compares(setp *ptx.Instruction, excess int64) bool {
	switch {
	case excess < 0:
		return setp.Has("ne") || setp.Has("lt") || setp.Has("le")
	case excess > 0:
		return setp.Has("ne") || setp.Has("gt") || setp.Has("ge")
	}
	return setp.Has("eq") || setp.Has("le") || setp.Has("ge")
}

// between holds where counter - bound lies between two values, given in the order in
// which the loop meets them, and a multiple of every from them.
func (l *loop) between(from, to, every int64) Condition {
	return Condition{l.counter.reg, l.bound, uint32(min(from, to)), uint32(max(from, to) - min(from, to)), uint32(every)}
}

// inIterations holds, at an instruction, in every so many iterations from first to
// last, of a loop whose number of them is known.
func (l *loop) inIterations(index, first, last, every int) Condition {
	last -= (last - first) % every
	return l.between(l.first+l.counter.after(first, index), l.first+l.counter.after(last, index), int64(every)*l.stride())
}

// withRemaining holds where so many iterations are left, the present one included.
// A most of 0 sets no limit.
func (l *loop) withRemaining(index, least, most int) Condition {
	const far = math.MaxInt32 / 2
	from, to := l.last+l.counter.after(1-most, index), l.last+l.counter.after(2-least, index)-l.direction()
	if most == 0 {
		from = l.last - far*l.direction()
	}
	if least == 1 {
		to = l.last + far*l.direction()
	}
	return l.between(from, to, 1)
}

// inPhase holds in the iterations whose number leaves a remainder by a period, a power
// of two. It fails if no induction's entry is aligned well enough to tell.
func (l *loop) inPhase(index, remainder, period int) (Condition, bool) {
	for _, v := range l.inductions {
		if bits := lowZeros(v.step) + lowZeros(int64(period)); bits <= v.entry.zeros && bits < allZeros {
			return Condition{v.reg, ptx.NoReg, uint32(v.entry.offset + v.after(remainder, index)), math.MaxUint32, 1 << bits}, true
		}
	}
	return Condition{}, false
}
