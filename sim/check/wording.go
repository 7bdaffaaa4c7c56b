package check

import (
	"fmt"

	"warpstep/sim/access"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// scope is how far apart two racing threads are. A fix for a wider one also
// cures a narrower.
type scope uint8

const (
	inWarp scope = iota
	inBlock
	inGrid
)

// race reports that e conflicts with an earlier access.
func (r *Races) race(o *order, m mistake, earlier stamp, e *Event, now stamp) {
	if m != repeatedStore {
		r.countRace(e.Array, now)
	}
	a, b := *e, *e
	a.Instruction = r.instructions[earlier.instruction()]
	a.Thread = finding.Thread{Block: int(earlier.block), Thread: earlier.thread()}
	warpA, warpB := earlier.warp(), now.warp()
	s := inGrid
	if earlier.block == now.block {
		if s = inBlock; warpA == warpB {
			s = inWarp
		}
	}
	// Which warp the simulator ran first is an accident. The author meant first
	// whichever access comes sooner in the code or, in a loop, after the last barrier.
	reversed := a.Index > b.Index
	if a.Recurs || b.Recurs {
		reversed = earlier.clock-o.barrier[warpA] > now.clock-o.barrier[warpB]
	}
	if reversed && s == inBlock && m != repeatedStore && max(a.Unit, b.Unit) < TMA {
		if a, b = b, a; m != twoStores {
			m = earlyLoad + earlyStore - m
		}
	}
	if r.report.isNew(instance{finding.Race, m, s, a.Instruction, b.Instruction, e.Array.Name}) {
		f := r.report.wordRace(m, s, &a, &b)
		*f.Thread = e.Thread
		r.report.entries = append(r.report.entries, entry{f, m, s})
	}
}

// wordRace describes a race in which a was meant to come before b.
func (r *Report) wordRace(m mistake, s scope, a, b *Event) finding.Finding {
	f := about(finding.Race, b)
	f.Related = []finding.Note{{Position: a.Source, Text: a.noun() + " that it races with"}}
	first, second := line(a.Source, b.Source), line(b.Source, b.Source)
	other := r.block.Name(a.Thread.Thread)
	if s == inGrid {
		other = r.who(a.Thread)
	}
	barrier := [...]string{inWarp: "__syncwarp()", inBlock: "__syncthreads()", inGrid: ""}[s]
	switch m {
	case earlyLoad:
		f.Message = fmt.Sprintf("Thread %s reads %s on %s, and thread %s writes it on %s, with no barrier between %s and the load. The load can come too early and get the old value.",
			r.who(b.Thread), b.element(), second, other, first, a.noun())
		f.Fix = fmt.Sprintf("Put %s after %s on %s and before the load on %s.", barrier, a.noun(), first, second)
	case earlyStore:
		f.Message = fmt.Sprintf("Thread %s overwrites %s on %s while thread %s may still be reading it on %s.", r.who(b.Thread), b.element(), second, other, first)
		if s != inGrid && b.Array.Space == ptx.Shared && b.Recurs && b.Source.Line < a.Source.Line {
			f.Message += " The next tile overwrites one that is still being read, even when the result happens to be right."
		}
		f.Fix = fmt.Sprintf("Put %s after the load on %s, so that every thread has finished reading before %s on %s.", barrier, first, b.noun(), second)
	case twoStores:
		if first != second {
			second += " and " + first
		}
		f.Message = fmt.Sprintf("Thread %s and thread %s both write %s, on %s, and either may come last.", r.who(b.Thread), other, b.element(), second)
		f.Fix = twoStoresFix(a, b, barrier)
	default:
		f.Message = fmt.Sprintf("Thread %s stores the value that thread %s has already put in %s. That is harmless, but one thread would do.",
			r.who(b.Thread), other, b.element())
	}
	switch {
	case m == twoStores || m == repeatedStore:
	case s != inGrid && a.Unit >= TMA:
		if f.Fix = a.waitFix(); a.Unit == Wgmma {
			f.Fix += " The copying warp must then wait for that hand-back, on an mbarrier."
		}
	case s != inGrid && b.Unit == TMA && b.Op == access.Store:
		f.Fix = "Before copying into a stage, wait on an mbarrier at which its readers arrive once they have finished."
	case s == inGrid:
		f.Fix = "No barrier joins different blocks. Write to a separate array, or do the second step in another launch."
	case a.Source == b.Source:
		f.Fix = fmt.Sprintf("Read into a variable, call %s, and only then write; and call it again before the next read.", barrier)
	case s == inWarp:
		f.Fix += " The lanes of a warp do not always run in step."
	}
	return f
}

func twoStoresFix(a, b *Event, barrier string) string {
	switch {
	case b.Array.Space == ptx.Shared && b.Array.Bytes == b.Width && a.Op == b.Op:
		return "All threads of a block have the same __shared__ variable. If each needs its own, drop __shared__; if they should add to it, use atomicAdd."
	case a.Source == b.Source:
		return "Give each element to one thread: check that the index uses blockIdx, threadIdx and the launch's real block size. If several threads should add to it, use atomicAdd."
	case barrier == "":
		return "Give each element to one block, or do the second step in another launch."
	case a.Op != b.Op:
		return fmt.Sprintf("Put %s between %s on %s and %s on %s.", barrier, a.noun(), line(a.Source, b.Source), b.noun(), line(b.Source, b.Source))
	}
	return "If these are meant to be separate arrays or tiles, start the second after the whole of the first. If one store should follow the other, put " + barrier + " between them."
}
