package schedule

import (
	"cmp"
	"slices"

	"warpstep/sim/ptx"
)

// maxClustered bounds the registers that clustered loads fill before any is used.
const maxClustered = 64

// clusterLoads sorts each run of arithmetic and loads into layers: all the
// arithmetic that can be done, then all the loads that can, and so on. Within a
// layer, loads from one register are neighbours. The executor runs each such
// group as one.
func (s *Segment) clusterLoads() {
	requests := 0
	for i := range s.Body {
		s.Body[i].StepShift = requests
		requests += len(s.Body[i].Requests)
	}
	for rest := s.Body; len(rest) > 0; {
		length := reorderableLength(rest)
		sortIntoLayers(rest[:length])
		rest = rest[max(1, length):]
	}
	requests = 0
	for i := range s.Body {
		s.Body[i].StepShift -= requests
		requests += len(s.Body[i].Requests)
	}
}

// reorderableLength is how many of the first instructions may be reordered among themselves.
func reorderableLength(code []Instruction) int {
	loaded := 0
	for i := range code {
		switch in := &code[i]; {
		case isPlainLoad(in) && loaded < maxClustered:
			loaded += in.Elements()
		case !isArithmetic(in.Instruction) || usesCarry(in.Instruction):
			return i
		}
	}
	return len(code)
}

func sortIntoLayers(code []Instruction) {
	type group struct {
		layer int // odd for loads
		base  ptx.Reg
		name  string
	}
	type placed struct {
		Instruction
		layer, group int
	}
	var (
		order     = make([]placed, len(code))
		groups    = map[group]int{} // by the first instruction of each
		set, used = map[ptx.Reg]int{}, map[ptx.Reg]int{}
	)
	for i, in := range code {
		g := group{}
		for _, reg := range in.Reads() {
			g.layer = max(g.layer, set[reg])
		}
		for _, reg := range in.Writes() {
			g.layer = max(g.layer, used[reg])
		}
		// The layers of loads are regrouped, so nothing in one may depend on the rest.
		after := g.layer
		if isPlainLoad(&in) {
			g = group{g.layer + 1, in.Operands[1].Reg, in.Name()}
			after = g.layer + 1
		}
		if _, ok := groups[g]; !ok {
			groups[g] = i
		}
		order[i] = placed{in, g.layer, groups[g]}
		for _, reg := range append(in.Reads(), in.Writes()...) {
			used[reg] = max(used[reg], after)
		}
		for _, reg := range in.Writes() {
			set[reg] = after
		}
	}
	slices.SortStableFunc(order, func(a, b placed) int { return cmp.Or(cmp.Compare(a.layer, b.layer), cmp.Compare(a.group, b.group)) })
	for i := range code {
		code[i] = order[i].Instruction
	}
}

func isPlainLoad(in *Instruction) bool {
	return in.Mnemonic == "ld" && in.Guard == ptx.NoReg && !Polls(in.Instruction) &&
		len(in.Operands) == 2 && in.Operands[1].Kind == ptx.Address && in.Space() != ptx.Param
}

// isArithmetic reports whether the results follow from the registers and the carry flag alone.
func isArithmetic(in *ptx.Instruction) bool {
	return in.HasDestination() && !mayBlock(in) && in.Mnemonic != "wgmma" && !slices.ContainsFunc(in.Operands, func(o ptx.Operand) bool {
		return o.Kind == ptx.Address || IsClock(o)
	})
}

func usesCarry(in *ptx.Instruction) bool {
	return in.Has("cc") || in.Is("addc", "subc", "madc")
}
