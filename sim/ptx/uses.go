package ptx

// Uses is what a kernel names, directly or not, in order of first mention.
type Uses struct {
	Functions   []*Function
	Variables   []*Variable
	hasFunction map[*Function]bool
	hasVariable map[*Variable]bool
}

// UsesOf finds them. The first function is the kernel itself.
func UsesOf(kernel *Function) *Uses {
	r := &Uses{
		Functions:   []*Function{kernel},
		hasFunction: map[*Function]bool{kernel: true},
		hasVariable: map[*Variable]bool{},
	}
	for function, variable := 0, 0; function < len(r.Functions); function++ {
		for _, in := range r.Functions[function].Body {
			r.note(in.Operands...)
		}
		for ; variable < len(r.Variables); variable++ {
			for _, pointer := range r.Variables[variable].Pointers {
				r.note(pointer.To)
			}
		}
	}
	return r
}

func (r *Uses) note(operands ...Operand) {
	for _, o := range operands {
		if f := o.Function; f != nil && f.Defined && !r.hasFunction[f] {
			r.hasFunction[f] = true
			r.Functions = append(r.Functions, f)
		}
		if v := o.Variable; v != nil && !r.hasVariable[v] {
			r.hasVariable[v] = true
			r.Variables = append(r.Variables, v)
		}
		r.note(o.Elements...)
	}
}
