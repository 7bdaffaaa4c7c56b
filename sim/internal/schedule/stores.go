package schedule

import (
	"slices"

	"warpstep/sim/ptx"
)

// StoredThrough lists the operands of the kernel's own code, parameters and
// variables, from which the addresses of its global stores are computed. It is
// a guess: a pointer that passes through memory or a call escapes it.
func StoredThrough(kernel *ptx.Function) []ptx.Operand {
	setters := make([][]*ptx.Instruction, len(kernel.Registers))
	var queue, found []ptx.Operand
	for i := range kernel.Body {
		in := &kernel.Body[i]
		for _, reg := range in.Writes() {
			setters[reg] = append(setters[reg], in)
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
			for _, in := range setters[o.Reg] {
				if isArithmetic(in) || in.Space() == ptx.Param {
					queue = append(queue, in.Operands[1:]...)
				}
			}
			setters[o.Reg] = nil
		}
	}
	return found
}
