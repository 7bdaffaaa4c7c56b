package schedule

import (
	"slices"

	"warpstep/sim/ptx"
)

// StoreBases lists the operands of the kernel's own code, parameters and
// variables, from which the addresses of its global stores are computed. It is
// a guess: a pointer that passes through memory or a call escapes it.
func StoreBases(kernel *ptx.Function) []ptx.Operand {
	var addresses []ptx.Operand
	for i := range kernel.Body {
		if in := &kernel.Body[i]; (in.Is("st", "atom", "red") || in.Has("store")) && (in.Space() == ptx.Global || in.Space() == ptx.Generic) {
			addresses = append(addresses, in.Address())
		}
	}
	sources := kernel.BackwardSlice(kernel.Definitions(), addresses, func(in *ptx.Instruction) bool {
		return isArithmetic(in) && in.LastOperand().Kind != ptx.Vector || in.Space() == ptx.Param
	})
	return slices.DeleteFunc(sources, func(o ptx.Operand) bool { return o.Variable == nil })
}
