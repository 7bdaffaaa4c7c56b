package lower

import (
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/ptx"
)

var reducible = []string{"min", "max", "and", "or", "xor"}

// classifyAtomics says how each atomic treats lanes that name the same word. They
// are combined first when each adds 1 and ignores the result, or when it is plain
// that the whole warp names one word.
func (f *Function) classifyAtomics(listed listing, live liveness) {
	for s := range listed.steps() {
		in, requests := &f.Body[s.index], f.Requests[s.index]
		if len(requests) == 0 || requests[0].Site.Op != access.Atomic {
			continue
		}
		ignored := !slices.ContainsFunc(in.Writes(), func(reg ptx.Reg) bool { return live.register[reg] })
		amount := in.Operands[len(in.Operands)-1]
		counts := in.Has("add") && ignored && amount.Kind == ptx.Integer && amount.Bits == 1
		oneWord := s.address.isConstant() && (in.Has("add") || ignored && slices.ContainsFunc(reducible, in.Has))
		requests[0].Site.Aggregated = (counts || oneWord) && in.Width() == access.BankBytes && !in.Type().Float()
		requests[0].Site.CompareAndSwap = in.Has("cas")
	}
}
