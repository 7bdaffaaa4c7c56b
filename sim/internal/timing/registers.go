package timing

import (
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/card"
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
			live, words := map[ptx.Reg]bool{}, 0
			use := func(reg ptx.Reg) {
				if !live[reg] {
					live[reg], words = true, words+f.wordsOf(reg)
				}
			}
			for _, next := range f.Segments[s].Successors() {
				for reg := range liveIn[min(next, len(liveIn)-1)] {
					use(reg)
				}
			}
			for _, in := range slices.Backward(f.Segments[s].Instructions()) {
				pressures[s] = max(pressures[s], words)
				for _, reg := range in.Writes() {
					if live[reg] && in.Guard == ptx.NoReg {
						words -= f.wordsOf(reg)
						delete(live, reg)
					}
				}
				for _, reg := range in.Instruction.Reads() {
					use(reg)
				}
			}
			changed, liveIn[s] = changed || len(live) > len(liveIn[s]), live
		}
	}
	return pressures
}

// wordsOf is 0 for what ptxas keeps elsewhere, or makes again where it is needed: predicates, arguments and constants.
func (f *function) wordsOf(reg ptx.Reg) int {
	in := f.definitions[reg]
	if f.Types[reg] == ptx.Pred || in == nil || in.Synthetic {
		return 0
	}
	if source := in.Operand(1); len(f.writers[reg]) == 1 && (in.Space() == ptx.Param || in.Is("cvta") || in.Is("mov") && source.Kind != ptx.InReg && source.Kind != ptx.Vector) {
		return 0
	}
	return arith.Ceil(f.Types[reg].Bits(), 32)
}

// spareRegisters are those that ptxas takes beyond the live values: for the stack, and to start loads early.
const spareRegisters = 8

func (r *region) estimateRegisters() int { return r.pressure + spareRegisters }

// registerLimit is the most that ptxas may give a thread of the kernel.
func (c *Code) registerLimit(p card.Profile, threads int) int {
	warps := arith.RoundUp(arith.Ceil(max(threads, c.kernel.MaxThreads*max(1, c.kernel.MinBlocks)), access.WarpSize), p.Partitions)
	return min(maxRegisters, p.RegistersPerSM/warps/p.RegisterUnit*p.RegisterUnit/access.WarpSize)
}
