package schedule

import (
	"maps"
	"slices"
	"strings"

	"warpstep/sim/ptx"
)

// Loop describes the segments from Start up to End, which is its latch.
type Loop struct {
	Start, End int
	Index      int // among its function's
	Outer      *Loop
	Source     ptx.Position // of its condition

	// Polls says that the loop may be waiting for another thread.
	Polls bool
	// SelfContained says that Control alone decides the way through the loop: if some iterations leave
	// those registers as they were, the loop never ends.
	SelfContained bool
	Control       []ptx.Reg
	// NoExit says that nothing leaves the loop, and WrongWay that its only exit waits for
	// a signed counter to reach a bound that it moves away from.
	NoExit, WrongWay bool
}

// Polls reports whether the instruction is meant to see other threads' stores
// without a barrier.
func Polls(in *ptx.Instruction) bool {
	return in.Mnemonic == "atom" || in.Mnemonic == "ld" && in.IsStrong() || in.Mnemonic == "mbarrier" && in.HasAny("try_wait", "test_wait")
}

// IsClock reports whether the operand reads the time.
func IsClock(o ptx.Operand) bool {
	return o.Kind == ptx.Special && (strings.HasPrefix(o.Name, "%clock") || strings.HasPrefix(o.Name, "%globaltimer"))
}

func (f *Function) analyzeLoops() {
	var outermost []*Loop // so far
	for end, latch := range f.Segments {
		loop := latch.Loop
		if loop == nil {
			continue
		}
		loop.Start, loop.End, loop.Index = latch.Next, end, f.Loops
		for f.Loops++; len(outermost) > 0 && outermost[len(outermost)-1].Start > loop.Start; {
			outermost[len(outermost)-1].Outer, outermost = loop, outermost[:len(outermost)-1]
		}
		outermost = append(outermost, loop)
		loop.analyze(f.Segments[loop.Start:end])
		loop.findSourceLine(f)
	}
}

// entryWithin is how many segments before a loop its entry is looked for.
const entryWithin = 32

// findSourceLine finds the loop's line: the earliest of a condition that leaves it. The
// compiler drops one that never holds, and the loop's entry then has the line.
func (l *Loop) findSourceLine(f *Function) {
	var found ptx.Position
	for _, s := range f.Segments[l.Start:l.End] {
		if s.Exit != nil && s.Exit.Guard != ptx.NoReg && slices.Max(s.Successors()) > l.End && (found.Line == 0 || s.Exit.Source.Line < found.Line) {
			found = s.Exit.Source
		}
	}
	// Within an outer loop, both ways of the entry's branch may lead here in the end. So first look for one that does at once.
	atOnce := func(segment int) bool {
		for segment < l.Start && len(f.Segments[segment].Successors()) == 1 && f.Segments[segment].Successors()[0] > segment {
			segment = f.Segments[segment].Successors()[0]
		}
		return segment == l.Start
	}
	for _, enters := range []func(int) bool{atOnce, func(segment int) bool { return f.Reaches(segment, l.Start) }} {
		for i := l.Start - 1; i >= max(0, l.Start-entryWithin) && found.Line == 0; i-- {
			s := f.Segments[i]
			next := s.Successors()
			if len(next) == 2 && enters(next[0]) != enters(next[1]) && s.Exit.Source.Line <= l.Source.Line && !slices.ContainsFunc(next, f.onlyReturns) {
				found = s.Exit.Source
			}
		}
	}
	if found.Line != 0 {
		l.Source = found
	}
}

// onlyReturns is true of where a guard such as if (row >= M) return leads.
func (f *Function) onlyReturns(segment int) bool {
	s := f.Segments[segment]
	return len(s.Body) == 0 && s.Exit != nil && s.Exit.Mnemonic == "ret"
}

func (l *Loop) analyze(segments []Segment) {
	defs := map[ptx.Reg][]Instruction{}
	var deciding []ptx.Reg
	leaves := false
	for i := range segments {
		segment := &segments[i]
		segment.InLoop = true
		for _, in := range segment.Instructions() {
			l.Source = in.Source
			l.Polls = l.Polls || Polls(in.Instruction) || in.Mnemonic == "call"
			leaves = leaves || in.Mnemonic == "call" || in.Jumps() && len(segment.Targets) == 0
			if in.Jumps() {
				deciding = append(deciding, in.Reads()...)
			}
			for _, reg := range in.Writes() {
				defs[reg] = append(defs[reg], in)
			}
		}
		leaves = leaves || slices.ContainsFunc(segment.Successors(), func(next int) bool { return next > l.End })
	}
	if l.SelfContained, l.NoExit = true, !leaves; !leaves {
		return
	}
	l.WrongWay = l.runsTheWrongWay(segments, defs)
	control := map[ptx.Reg]bool{}
	for ; len(deciding) > 0; deciding = deciding[1:] {
		if reg := deciding[0]; !control[reg] {
			control[reg] = true
			for _, in := range defs[reg] {
				l.SelfContained = l.SelfContained && isArithmetic(in.Instruction) && !usesCarry(in.Instruction)
				deciding = append(deciding, in.Reads()...)
			}
		}
	}
	l.Control = slices.Sorted(maps.Keys(control))
	l.SelfContained = l.SelfContained && !slices.ContainsFunc(segments, func(s Segment) bool { return s.Exit != nil && s.Exit.Mnemonic == "call" })
}

// directions is the way that a comparison's first operand must move to make it false.
var directions = map[string]int64{"lt": 1, "le": 1, "gt": -1, "ge": -1}

func (l *Loop) runsTheWrongWay(segments []Segment, defs map[ptx.Reg][]Instruction) bool {
	exits := slices.DeleteFunc(slices.Clone(segments), func(s Segment) bool {
		returns := s.Exit != nil && s.Exit.Jumps() && len(s.Targets) == 0
		return !returns && slices.Max(s.Successors()) <= l.End
	})
	if len(exits) != 1 || exits[0].Exit == nil || len(defs[exits[0].Exit.Guard]) != 1 {
		return false
	}
	exit := exits[0]
	test := defs[exit.Exit.Guard][0]
	if test.Mnemonic != "setp" || !test.Type().Signed() || len(test.Operands) != 3 {
		return false
	}
	needed := directions[test.Modifiers[0]]
	if leavesIfTaken := exit.Next <= l.End; leavesIfTaken != exit.Exit.GuardNegated {
		needed = -needed
	}
	left, leftKnown := stepOf(test.Operands[1], defs)
	right, rightKnown := stepOf(test.Operands[2], defs)
	return leftKnown && rightKnown && (left-right)*needed < 0
}

// stepOf is what an iteration adds to an operand, where only constants are added to it.
func stepOf(o ptx.Operand, defs map[ptx.Reg][]Instruction) (step int64, known bool) {
	added := map[ptx.Reg]int64{} // by the time that the walk back came to each register
	for sum := int64(0); o.Kind == ptx.InReg && len(defs[o.Reg]) > 0; {
		if before, again := added[o.Reg]; again {
			return sum - before, true
		}
		in := defs[o.Reg][0]
		switch added[o.Reg] = sum; {
		case len(defs[o.Reg]) > 1 || slices.ContainsFunc(in.Types(), func(t ptx.Type) bool { return t.Bits() < 32 }): // a narrow one may rightly wrap
			return 0, false
		case in.Mnemonic == "add" && len(in.Operands) == 3 && in.Operands[2].Kind == ptx.Integer:
			sum += int64(in.Operands[2].Bits)
		case in.Mnemonic != "mov" && in.Mnemonic != "cvt" || len(in.Operands) != 2:
			return 0, false
		}
		o = in.Operands[1]
	}
	return 0, true
}
