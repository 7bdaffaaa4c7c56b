package idiom

import (
	"cmp"
	"slices"

	"warpstep/sim/ptx"
)

// base is where a pointer comes from: a variable, or a parameter and an offset in it.
type base struct {
	*ptx.Variable
	offset int64
}

// address is an address as a sum: of bases, of registers that are no sums themselves, and of a constant.
type address struct {
	bases    []base
	terms    []ptx.Reg
	constant int64
	// origins has the bases and those that the terms may have come from, as a pointer
	// that a loop advances does.
	origins []base
}

func (f *Function) symbolicAddress(at int) *address {
	if f.addresses[at] == nil {
		p := new(address)
		f.addTerm(p, f.Body[at].Address(), 0)
		p.origins = f.originsOf(f.Body[at].Address())
		slices.Sort(p.terms)
		slices.SortFunc(p.bases, func(a, b base) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.offset, b.offset)) })
		f.addresses[at] = p
	}
	return f.addresses[at]
}

func (f *Function) addTerm(p *address, o ptx.Operand, depth int) {
	p.constant += o.Offset
	switch {
	case o.Kind == ptx.Integer:
		p.constant += int64(o.Bits)
	case o.Variable != nil:
		p.bases = append(p.bases, base{Variable: o.Variable})
	case o.Reg == ptx.NoReg:
	case len(f.defs[o.Reg]) != 1 || depth == maxDepth:
		p.terms = append(p.terms, o.Reg)
	default:
		in := &f.Body[f.defs[o.Reg][0]]
		if from, ok := pointerParameter(in); ok {
			p.bases = append(p.bases, from)
		} else if !keepsPointer(in) || in.LastOperand().Kind == ptx.Special {
			p.terms = append(p.terms, o.Reg)
		} else {
			for _, part := range in.Operands[1:] {
				f.addTerm(p, part, depth+1)
			}
		}
	}
}

// keepsPointer reports whether the result points into the same array as one of the sources.
func keepsPointer(in *ptx.Instruction) bool {
	return in.Is("add", "mov", "cvta") && in.LastOperand().Kind != ptx.Vector
}

func pointerParameter(in *ptx.Instruction) (base, bool) {
	from := in.Address()
	return base{from.Variable, from.Offset}, in.Mnemonic == "ld" && in.Space() == ptx.Param && from.Variable != nil && in.Width() == 8 && in.Elements() == 1
}

func (f *Function) originsOf(address ptx.Operand) (origins []base) {
	follow := func(in *ptx.Instruction) bool {
		if from, ok := pointerParameter(in); ok {
			origins = append(origins, from)
		}
		return keepsPointer(in) || in.Is("selp", "cvt")
	}
	for _, o := range f.BackwardSlice(f.defs, []ptx.Operand{address}, follow) {
		if o.Variable != nil {
			origins = append(origins, base{Variable: o.Variable})
		}
	}
	return origins
}

func (p *address) differsByConstant(other *address) bool {
	return slices.Equal(p.bases, other.bases) && slices.Equal(p.terms, other.terms)
}

// mustAlias reports whether two instructions provably have one address.
func (f *Function) mustAlias(a, b int) bool {
	p, q := f.symbolicAddress(a), f.symbolicAddress(b)
	return p.differsByConstant(q) && p.constant == q.constant
}

// noAlias reports whether two instructions evidently have different addresses, taking
// different parameters for different arrays.
func (f *Function) noAlias(a, b int) bool {
	if x, y := f.Body[a].Space(), f.Body[b].Space(); x != y && x != ptx.Generic && y != ptx.Generic {
		return true
	}
	p, q := f.symbolicAddress(a), f.symbolicAddress(b)
	if p.differsByConstant(q) && !slices.ContainsFunc(p.terms, func(reg ptx.Reg) bool { return len(f.defs[reg]) > 1 }) {
		return p.constant+int64(f.Body[a].Width()) <= q.constant || q.constant+int64(f.Body[b].Width()) <= p.constant
	}
	return len(p.origins) > 0 && len(q.origins) > 0 && !slices.ContainsFunc(p.origins, func(from base) bool { return slices.Contains(q.origins, from) })
}

// isScratch reports whether a store goes to shared or local memory, where its value is only being passed on.
func (f *Function) isScratch(at int) bool {
	scratch := func(space ptx.Space) bool { return space == ptx.Shared || space == ptx.Local }
	return scratch(f.Body[at].Space()) || slices.ContainsFunc(f.symbolicAddress(at).origins, func(from base) bool { return scratch(from.Space) })
}
