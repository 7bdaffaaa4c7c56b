package timing

import (
	"maps"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/card"
	"warpstep/sim/internal/schedule"
	"warpstep/sim/ptx"
)

// maxRegisters is the most that a thread can have.
const maxRegisters = 255

// pressures gives the most 32-bit registers that are live at once in each segment.
func (f *function) pressures() []int {
	liveIn, pressures := make([]map[ptx.Reg]bool, len(f.Segments)), make([]int, len(f.Segments))
	for changed := true; changed; {
		changed = false
		for s := range slices.Backward(f.Segments) {
			live := map[ptx.Reg]bool{}
			for _, next := range f.Segments[s].Successors() {
				maps.Copy(live, liveIn[next])
			}
			pressures[s] = f.walkBack(&f.Segments[s], live)
			changed, liveIn[s] = changed || len(live) > len(liveIn[s]), live
		}
	}
	return pressures
}

// walkBack turns the registers that are live after a segment into those that are live before it.
func (f *function) walkBack(s *schedule.Segment, live map[ptx.Reg]bool) (pressure int) {
	words := 0
	for reg := range live {
		words += f.wordsOf(reg)
	}
	for _, in := range slices.Backward(inOrder(s)) {
		pressure = max(pressure, words)
		for _, reg := range in.Writes() {
			if live[reg] && in.Guard == ptx.NoReg {
				words -= f.wordsOf(reg)
				delete(live, reg)
			}
		}
		for _, reg := range in.Instruction.Reads() {
			if !live[reg] {
				live[reg], words = true, words+f.wordsOf(reg)
			}
		}
	}
	return pressure
}

// wordsOf is 0 for what ptxas keeps elsewhere, or makes again where it is needed: predicates, uniform integers, arguments and constants.
func (f *function) wordsOf(reg ptx.Reg) int {
	in := f.definitions[reg]
	if f.Types[reg] == ptx.Pred || in == nil || in.Synthetic || f.isUniform(reg) && !f.Types[reg].Float() {
		return 0
	}
	if source := in.Operand(1); len(f.writers[reg]) == 1 && (in.Space() == ptx.Param || in.Is("cvta") || in.Is("mov") && source.Kind != ptx.InReg && source.Kind != ptx.Vector) {
		return 0
	}
	return arith.Ceil(f.Types[reg].Bits(), 32)
}

// spareRegisters are those that ptxas takes beyond the live values: for the stack, and to start loads early.
const spareRegisters = 8

func (r *region) estimateRegisters() int {
	const forFullOccupancy = 32 // ptxas uses as many freely, and works hard to need no more
	if r.pressure < forFullOccupancy {
		return forFullOccupancy
	}
	return r.pressure + spareRegisters
}

// registerLimit is the most that ptxas may give a thread of the kernel.
func (c *Code) registerLimit(p card.Profile, threads int) int {
	warps := arith.RoundUp(arith.Ceil(max(threads, c.kernel.MaxThreads*max(1, c.kernel.MinBlocks)), access.WarpSize), p.Partitions)
	return min(maxRegisters, p.RegistersPerSM/warps/p.RegisterUnit*p.RegisterUnit/access.WarpSize)
}
