package idiom

import (
	"slices"

	"warpstep/sim/ptx"
)

// Gate is an instruction that passes a value on only in the lanes where a predicate has a certain value.
type Gate struct {
	*ptx.Instruction
	Predicate ptx.Operand
	When      bool
}

// maxGated bounds the arithmetic between a load and its gates. Compilers speculate only a little.
const maxGated = 64

// Gates lists the selects through which a load's value must pass to have any effect, or
// none if it has another way, or if a barrier lies between.
func (f *Function) Gates(load *ptx.Instruction) (gates []Gate) {
	source := f.index[load]
	reached := []int{source}
	for i := 0; i < len(reached); i++ {
		for _, reg := range f.Body[reached[i]].Writes() {
			for _, use := range f.uses(reached[i], reg) {
				in := &f.Body[use]
				switch gate, ok := gateOf(in, reg); {
				case ok && !f.synchronizesBetween(source, use):
					gates = append(gates, gate)
				case !in.HasDestination() || in.Guard != ptx.NoReg || in.Address().Kind == ptx.Address || synchronizes(in) || len(reached) == maxGated:
					return nil
				case !slices.Contains(reached, use):
					reached = append(reached, use)
				}
			}
		}
	}
	return gates
}

func gateOf(in *ptx.Instruction, value ptx.Reg) (Gate, bool) {
	o := in.Operands
	switch {
	case in.Guard != ptx.NoReg:
	case in.Mnemonic == "selp" && len(o) == 4 && o[3].Reg != value:
		return Gate{in, o[3], o[1].Reg == value}, o[1].Reg != o[2].Reg
	case (in.Mnemonic == "and" || in.Mnemonic == "or") && in.Type() == ptx.Pred && len(o) == 3:
		other := o[1]
		if other.Reg == value {
			other = o[2]
		}
		return Gate{in, other, in.Mnemonic == "and"}, other.Reg != value
	}
	return Gate{}, false
}

func synchronizes(in *ptx.Instruction) bool {
	return in.IsStrong() || isCollective(in) || in.Is("membar", "fence", "mbarrier", "call")
}

// synchronizesBetween reports whether any way from one instruction to another passes one that synchronizes.
func (f *Function) synchronizesBetween(from, to int) bool {
	type state struct {
		at     int
		synced bool
	}
	seen := map[state]bool{}
	for queue := []state{{at: from + 1}}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		block := f.blocks[f.blockOf[s.at]]
		for ; s.at < block.End && s.at != from; s.at++ {
			if s.at == to && s.synced {
				return true
			}
			s.synced = s.synced || synchronizes(&f.Body[s.at])
		}
		for _, successor := range block.Successors {
			if next := (state{f.blocks[successor].Start, s.synced}); s.at == block.End && !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return false
}
