package schedule

import (
	"slices"

	"warpstep/sim/ptx"
)

// StoreBases lists the operands of the kernel's own code, parameters and
// variables, from which the addresses of its global stores are computed. It is
// a guess: a pointer that passes through memory or a call escapes it.
func StoreBases(kernel *ptx.Function) []ptx.Operand {
	defs := make([][]*ptx.Instruction, len(kernel.Registers))
	var queue, found []ptx.Operand
	for i := range kernel.Body {
		in := &kernel.Body[i]
		for _, reg := range in.Writes() {
			defs[reg] = append(defs[reg], in)
		}
		stores := slices.Contains([]string{"st", "atom", "red"}, in.Mnemonic) || in.Has("store")
		if stores && (in.Space() == ptx.Global || in.Space() == ptx.Generic) {
			if at := slices.IndexFunc(in.Operands, func(o ptx.Operand) bool { return o.Kind == ptx.Address }); at >= 0 {
				queue = append(queue, in.Operands[at])
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		switch o := queue[0]; {
		case o.Variable != nil:
			found = append(found, o)
		case o.Kind == ptx.InReg || o.Kind == ptx.Address && o.Reg != ptx.NoReg:
			for _, in := range defs[o.Reg] {
				if isArithmetic(in) || in.Space() == ptx.Param {
					queue = append(queue, in.Operands[1:]...)
				}
			}
			defs[o.Reg] = nil
		}
	}
	return found
}
