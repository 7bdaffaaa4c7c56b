package lower

import (
	"math"
	"math/bits"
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

// role is when a part of a block's code runs.
type role uint8

const (
	once      role = iota // a plain block, a loop unrolled whole, or its peeled iterations
	hoisted               // once, and only the loads that are the same in every iteration
	repeated              // as often as there are iterations left for all its copies
	remainder             // likewise, which is at most once
)

// part is some copies of a block, with no branch between them.
type part struct {
	role   role
	copies int
	// widths are those that ptxas gave each instruction's accesses, or nil if it was not asked.
	widths map[int][]int
	steps  []step
}

// The assembler unrolls a loop by its size, in which an access to memory counts
// twice. These figures are fitted to where ptxas 13.0 changes its mind.
const (
	loopOverhead  = 4   // instructions that only count, step and branch
	freeSize      = 11  // of each iteration, when the whole loop is unrolled
	wholeBudget   = 360 // for the rest of all iterations
	wholeLimit    = 900 // for all of all iterations
	partialSize   = 73  // the largest iteration that is unrolled in part
	partialBudget = 350 // for the unrolled body and the peeled iterations together

	// A loop whose length only the run can tell is unrolled if it is mostly loads.
	runTimeSize  = 100
	runTimeSpare = 19 // beyond sizePerLoad for each
	sizePerLoad  = 5

	hoistingLength = 400 // the longest loop that leaves registers for loads to be hoisted into
)

// predictedParts is what the assembler would make of a loop.
func (l *loop) predictedParts(body []ptx.Instruction) []part {
	size, loads := sizeOf(body)
	copies := 1
	switch _, known := l.inPhase(0, 0, 2); {
	case body[0].NoUnroll || slices.ContainsFunc(body, func(in ptx.Instruction) bool { return HasSlowPath(&in) }):
	case l.iterations == 0:
		// It makes 4 copies, then 2, then 1, in the same registers, so only pairs are known to be
		// aligned. Unless the test is an ordering the last copy loops, and not even those are.
		if known && l.ordered && size <= min(runTimeSize, runTimeSpare+sizePerLoad*loads) {
			return []part{l.prologue(2), {role: repeated, copies: 2}, {role: remainder, copies: 1}}
		}
	case (size-freeSize)*l.iterations <= wholeBudget && size*l.iterations <= wholeLimit:
		return []part{{role: once, copies: l.iterations}}
	case size <= partialSize:
		room := partialBudget / size
		for copies = max(1, min(room, l.iterations/2)); copies+l.iterations%copies > room; {
			copies--
		}
	}
	return []part{l.prologue(copies), {role: repeated, copies: copies}}
}

// alignmentIn is the alignment of an induction at the top of the repeated part of its loop.
func (v induction) alignmentIn(parts []part) int {
	start := v.entry
	if parts[0].role == once {
		start.offset += int64(parts[0].copies) * v.step
	}
	return min(start.alignment(), lowZeros(int64(parts[1].copies)*v.step))
}

// prologue is what comes before a loop of so many copies.
func (l *loop) prologue(copies int) part {
	if peeled := l.iterations % copies; peeled > 0 {
		return part{role: once, copies: peeled}
	}
	return part{role: hoisted, copies: 1}
}

func sizeOf(body []ptx.Instruction) (size, loads int) {
	size = len(body) - loopOverhead
	for i := range body {
		switch body[i].Mnemonic {
		case "ld":
			size, loads = size+1, loads+1
		case "st":
			size++
		case "mov":
			size--
		}
	}
	return max(size, 1), loads
}

// assembledParts is what ptxas did make of a loop, or nil if its regions are not
// of a form whose parts we can tell apart by the loop's registers.
func (l *loop) assembledParts(regions []ptx.Region) []part {
	main := slices.IndexFunc(regions, func(r ptx.Region) bool { return r.Loops })
	copies := 0
	for _, r := range regions {
		if copies += r.Copies; r.Copies < 1 || r.Copies > maxCopies {
			return nil
		}
	}
	switch {
	case main < 0 && 0 < copies && copies <= l.iterations && l.iterations <= maxCopies:
		return []part{{role: once, copies: l.iterations, widths: widthsOf(regions)}}
	case main < 0 || l.iterations > 0 && l.iterations < regions[main].Copies:
		return nil
	}
	parts := []part{l.prologue(regions[main].Copies), {role: repeated, copies: regions[main].Copies, widths: widthsOf(regions[main : main+1])}}
	rest := regions[main+1:]
	if l.iterations > 0 {
		if parts[0].widths = widthsOf(slices.Concat(regions[:main], rest)); slices.ContainsFunc(rest, func(r ptx.Region) bool { return r.Loops }) {
			return nil
		}
		return parts
	}
	parts[0].widths = widthsOf(regions[:main])
	for index := range parts[0].widths {
		if parts[1].widths[index] != nil { // not hoisted, but peeled under some condition
			return nil
		}
	}
	for i, r := range rest {
		if r.Copies >= parts[len(parts)-1].copies {
			return nil
		}
		parts = append(parts, part{role: remainder, copies: r.Copies, widths: widthsOf(rest[i : i+1])})
	}
	_, known := l.inPhase(0, 0, parts[1].copies)
	switch last := parts[len(parts)-1]; {
	case known && !slices.ContainsFunc(parts, func(p part) bool { return bits.OnesCount(uint(p.copies)) != 1 }):
		return parts
	case last.copies == 1: // with no alignment known, iterations do not merge
		last.role = repeated
		return []part{parts[0], last}
	}
	return nil
}

// maxCopies is far more than ptxas makes of any loop.
const maxCopies = 1 << 12

func widthsOf(regions []ptx.Region) map[int][]int {
	widths := map[int][]int{}
	for _, r := range regions {
		for index, more := range r.Widths {
			widths[index] = append(widths[index], more...)
		}
	}
	return widths
}

// assembledOnce is what ptxas made of a block that is no counted loop. An outer loop
// may have been unrolled, so its widths are known only if all copies of it are alike.
func assembledOnce(regions []ptx.Region) part {
	p := part{role: once, copies: 1}
	if len(regions) != 1 || regions[0].Copies < 1 {
		return p
	}
	widths, copies := map[int][]int{}, regions[0].Copies
	for index, all := range regions[0].Widths {
		if len(all)%copies != 0 || copies > 1 && len(slices.Compact(slices.Clone(all))) > 1 {
			return p
		}
		widths[index] = all[:len(all)/copies]
	}
	p.widths = widths
	return p
}

// when lists the alternative conditions under which an instruction's iteration is
// one copy of a part, or any a multiple of period after it.
func (l *loop) when(parts []part, p, index, copyNumber, period int) (alternatives [][]Condition) {
	switch part := parts[p]; {
	case l.iterations > 0 && part.role == repeated:
		return [][]Condition{{l.inIterations(index, l.iterations%part.copies+copyNumber, l.iterations-1, period)}}
	case l.iterations > 0:
		return [][]Condition{{l.inIterations(index, copyNumber, part.copies-1, period)}}
	case part.role == hoisted: // the first iteration cannot be told, but the last does as well
		return [][]Condition{{l.withRemaining(index, 1, 1)}}
	}
	copies, outer := parts[p].copies, parts[max(p-1, 1)].copies
	for ; copyNumber < copies; copyNumber += period {
		for iteration := copyNumber; iteration < outer; iteration += copies {
			least, most := copies-copyNumber, outer-1-iteration
			if parts[p].role == repeated {
				most = 0
			} else if most < least {
				continue
			}
			phase, _ := l.inPhase(index, iteration, outer)
			alternatives = append(alternatives, []Condition{phase, l.withRemaining(index, least, most)})
		}
	}
	return alternatives
}

// hoistedLoads finds the shared loads that the assembler moves out of a loop, by their indexes.
func hoistedLoads(f *ptx.Function, block ptx.Block) map[int]bool {
	if block.End-block.Start > hoistingLength {
		return nil
	}
	varies, loads := map[ptx.Reg]bool{}, map[int]bool{}
	for i := block.Start; i < block.End; i++ {
		if mergeBarrierOf(&f.Body[i]) == loadsAndStores {
			return nil
		}
		for _, reg := range f.Body[i].Writes() {
			varies[reg] = true
		}
	}
	for i := block.Start; i < block.End; i++ {
		in := &f.Body[i]
		invariant := !slices.ContainsFunc(in.Reads(), func(reg ptx.Reg) bool { return varies[reg] })
		for _, reg := range in.Writes() {
			varies[reg] = !invariant
		}
		loads[i] = invariant && IsSharedAccess(in)
	}
	return loads
}
