package timing

import (
	"math/big"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/card"
	"warpstep/sim/internal/schedule"
	"warpstep/sim/ptx"
)

// maxRegisters is the most that a thread can have.
const maxRegisters = 255

// readAndWritten gives, for each segment, the set of Code.values that it reads before it writes them, and the set that it writes.
func (f *function) readAndWritten() (read, written []big.Int) {
	read, written = make([]big.Int, len(f.Segments)), make([]big.Int, len(f.Segments))
	for s := range f.Segments {
		for _, in := range slices.Backward(f.Segments[s].Instructions()) {
			for _, reg := range in.Writes() {
				if value, lives := f.values[reg]; lives && in.Guard == ptx.NoReg {
					written[s].SetBit(&written[s], int(value), 1)
					read[s].SetBit(&read[s], int(value), 0)
				}
			}
			for _, reg := range in.Instruction.Reads() {
				if value, lives := f.values[reg]; lives {
					read[s].SetBit(&read[s], int(value), 1)
				}
			}
		}
	}
	return read, written
}

// liveOut gives the set of Code.values that are live after each segment.
func (f *function) liveOut() []big.Int {
	read, written := f.readAndWritten()
	liveIn, liveOut := make([]big.Int, len(f.Segments)), make([]big.Int, len(f.Segments))
	for changed := true; changed; {
		changed = false
		for s := range slices.Backward(f.Segments) {
			for _, next := range f.Segments[s].Successors() {
				liveOut[s].Or(&liveOut[s], &liveIn[next])
			}
			var live big.Int
			if live.AndNot(&liveOut[s], &written[s]).Or(&live, &read[s]); live.Cmp(&liveIn[s]) != 0 {
				changed = true
				liveIn[s].Set(&live)
			}
		}
	}
	return liveOut
}

// pressures gives the most 32-bit registers that are live at once in each segment.
func (f *function) pressures() []int {
	liveOut := f.liveOut()
	pressures, words := make([]int, len(f.Segments)), make([]int, len(f.Types))
	var lasting [][2]int // a value and its register
	for reg := range words {
		words[reg] = f.wordsOf(ptx.Reg(reg))
		if value, lives := f.values[ptx.Reg(reg)]; lives {
			lasting = append(lasting, [2]int{int(value), reg})
		}
	}
	live := make([]bool, len(f.Types))
	for s := range f.Segments {
		total := 0
		for _, pair := range lasting {
			if live[pair[1]] = liveOut[s].Bit(pair[0]) == 1; live[pair[1]] {
				total += words[pair[1]]
			}
		}
		pressures[s] = walkBack(&f.Segments[s], live, words, total)
	}
	return pressures
}

// walkBack is given the registers that are live after a segment, and their total of words.
func walkBack(s *schedule.Segment, live []bool, words []int, total int) (pressure int) {
	for _, in := range slices.Backward(inOrder(s)) {
		pressure = max(pressure, total)
		for _, reg := range in.Writes() {
			if live[reg] && in.Guard == ptx.NoReg {
				live[reg], total = false, total-words[reg]
			}
		}
		for _, reg := range in.Instruction.Reads() {
			if !live[reg] {
				live[reg], total = true, total+words[reg]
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
