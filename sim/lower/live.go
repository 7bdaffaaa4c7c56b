package lower

import "warpstep/sim/ptx"

// liveness says what survives the assembler's removal of dead code.
type liveness struct {
	instruction []bool
	register    []bool // some live instruction reads it
}

func livenessOf(f *ptx.Function) liveness {
	live, defs := liveness{register: make([]bool, len(f.Registers))}, f.Definitions()
	var effects []int
	for i := range f.Body {
		if hasEffect(&f.Body[i]) {
			effects = append(effects, i)
		}
	}
	live.instruction = ptx.Reachable(len(f.Body), effects, func(i int) (needed []int) {
		for _, reg := range f.Body[i].Reads() {
			if !live.register[reg] {
				live.register[reg], needed = true, append(needed, defs[reg]...)
			}
		}
		return needed
	})
	return live
}

// hasEffect reports whether an instruction does more than set its registers.
func hasEffect(in *ptx.Instruction) bool {
	return in.Is("atom", "call", "bar", "barrier", "mbarrier", "wgmma", "ldmatrix") || !in.HasDestination() || isOrdered(in) || in.Has("cc")
}

// isOrdered reports whether an access must stay just as it is written.
func isOrdered(in *ptx.Instruction) bool {
	return in.HasAny("volatile", "relaxed", "acquire", "release")
}
