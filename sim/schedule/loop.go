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
	// Closed says that Control alone decides the way through the loop: if some turns
	// leave those registers as they were, the loop never ends.
	Closed  bool
	Control []ptx.Reg
}

// Polls reports whether the instruction is meant to see other threads' stores
// without a barrier.
func Polls(in *ptx.Instruction) bool {
	return in.Mnemonic == "atom" || in.Mnemonic == "mbarrier" && (in.Has("try_wait") || in.Has("test_wait")) ||
		in.Mnemonic == "ld" && (in.Has("volatile") || in.Has("acquire") || in.Has("relaxed"))
}

// IsClock reports whether the operand reads the time.
func IsClock(o ptx.Operand) bool {
	return o.Kind == ptx.Special && (strings.HasPrefix(o.Name, "%clock") || strings.HasPrefix(o.Name, "%globaltimer"))
}

func (f *Function) describeLoops() {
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
		loop.describe(f.Segments[loop.Start:end])
		loop.locate(f)
	}
}

// entryWithin is how many segments before a loop its entry is looked for.
const entryWithin = 32

// locate finds the loop's line: the earliest of a condition that leaves it. The
// compiler drops one that never holds, and the loop's entry then has the line.
func (l *Loop) locate(f *Function) {
	var found ptx.Position
	for _, s := range f.Segments[l.Start:l.End] {
		if s.Exit != nil && s.Exit.Guard != ptx.NoReg && slices.Max(s.Successors()) > l.End && (found.Line == 0 || s.Exit.Source.Line < found.Line) {
			found = s.Exit.Source
		}
	}
	enters := func(segment int) bool { return f.Reaches(segment, l.Start) }
	for i := l.Start - 1; i >= max(0, l.Start-entryWithin) && found.Line == 0; i-- {
		s := f.Segments[i]
		next := s.Successors()
		if len(next) == 2 && enters(next[0]) != enters(next[1]) && s.Exit.Source.Line <= l.Source.Line && !slices.ContainsFunc(next, f.onlyReturns) {
			found = s.Exit.Source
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

func (l *Loop) describe(segments []Segment) {
	setters := map[ptx.Reg][]Instruction{}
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
				setters[reg] = append(setters[reg], in)
			}
		}
		leaves = leaves || slices.ContainsFunc(segment.Successors(), func(next int) bool { return next > l.End })
	}
	if l.Closed = true; !leaves {
		return
	}
	control := map[ptx.Reg]bool{}
	for ; len(deciding) > 0; deciding = deciding[1:] {
		if reg := deciding[0]; !control[reg] {
			control[reg] = true
			for _, in := range setters[reg] {
				l.Closed = l.Closed && isArithmetic(in.Instruction) && !usesCarry(in.Instruction)
				deciding = append(deciding, in.Reads()...)
			}
		}
	}
	l.Control = slices.Sorted(maps.Keys(control))
	l.Closed = l.Closed && !slices.ContainsFunc(segments, func(s Segment) bool { return s.Exit != nil && s.Exit.Mnemonic == "call" })
}
