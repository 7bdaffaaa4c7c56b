package ptx

import "slices"

// nvcc gives a load that it hoists out of a loop no .loc, or one of line 0, so the load
// seems to be part of the statement before. It can be told from that statement's own
// where the statement is already over: after its barrier, its store or its branch.

// useWithin is how many instructions after a load its use is looked for.
const useWithin = 1024

// placeHoistedLoads gives each such load the line that first uses its value.
func (b *body) placeHoistedLoads() {
	defs := b.Definitions()
	over := false
	for i, at := range b.locations {
		if i == 0 || at != b.locations[i-1] {
			over = at != nil && at.inherited
		}
		switch in := &b.Body[i]; {
		case at == nil || in.Space() == Param || in.Space() == Local:
		case in.Mnemonic == "ld" && over:
			if use := b.firstUse(i, defs); use != nil {
				in.Source = use.Source
			}
		case !in.HasDestination():
			over = true
		}
	}
}

// firstUse follows a load's value to another statement. It gives nil if the value has an
// effect before that, or is one side of a choice: the load is then where it was written.
func (b *body) firstUse(load int, defs [][]int) *Instruction {
	var carriers []Reg
	for i := load; i < min(len(b.Body), load+useWithin); i++ {
		in, at := &b.Body[i], b.locations[i]
		switch {
		case i > load && !slices.ContainsFunc(in.Reads(), func(r Reg) bool { return slices.Contains(carriers, r) }):
		case at != b.locations[load] && !at.inherited:
			return in
		case !in.HasDestination() || !at.inherited && slices.ContainsFunc(in.Writes(), func(r Reg) bool { return len(defs[r]) > 1 }):
			return nil
		default:
			carriers = append(carriers, in.Writes()...)
		}
	}
	return nil
}
