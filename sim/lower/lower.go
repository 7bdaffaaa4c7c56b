package lower

import (
	"fmt"

	"warpstep/sim/ptx"
)

// Of lowers a kernel and every defined function that it can reach. An
// instruction that is malformed or unknown gets no requests: refusing it is
// left to whoever decodes it.
func Of(kernel *ptx.Function) (*Kernel, error) {
	if !kernel.Defined {
		return nil, fmt.Errorf("%s is declared but has no body", kernel.Name)
	}
	reached := findReachable(kernel)
	k := new(Kernel)
	k.layOutShared(reached)
	for _, function := range reached.functions {
		f := &Function{Function: function, Requests: make([][]Request, len(function.Body))}
		live := livenessOf(function)
		for i := range f.Body {
			if live.instruction[i] {
				f.Requests[i] = f.requestsOf(&f.Body[i])
			}
		}
		listed := list(function, k.Shared)
		f.merge(listed, live)
		f.classifyAtomics(listed, live)
		f.Fused = fusions(function, live)
		k.Functions = append(k.Functions, f)
		k.numberSites(f)
	}
	return k, nil
}

func (k *Kernel) numberSites(f *Function) {
	for _, requests := range f.Requests {
		for _, request := range requests {
			request.Site.Index = len(k.Sites)
			k.Sites = append(k.Sites, request.Site)
		}
	}
}

// reachable is what a kernel names, directly or not, in order of first mention.
type reachable struct {
	functions   []*ptx.Function
	variables   []*ptx.Variable
	hasFunction map[*ptx.Function]bool
	hasVariable map[*ptx.Variable]bool
}

func findReachable(kernel *ptx.Function) *reachable {
	r := &reachable{
		functions:   []*ptx.Function{kernel},
		hasFunction: map[*ptx.Function]bool{kernel: true},
		hasVariable: map[*ptx.Variable]bool{},
	}
	for function, variable := 0, 0; function < len(r.functions); function++ {
		for _, in := range r.functions[function].Body {
			r.note(in.Operands...)
		}
		for ; variable < len(r.variables); variable++ {
			for _, pointer := range r.variables[variable].Pointers {
				r.note(pointer.To)
			}
		}
	}
	return r
}

func (r *reachable) note(operands ...ptx.Operand) {
	for _, o := range operands {
		if f := o.Function; f != nil && f.Defined && !r.hasFunction[f] {
			r.hasFunction[f] = true
			r.functions = append(r.functions, f)
		}
		if v := o.Variable; v != nil && !r.hasVariable[v] {
			r.hasVariable[v] = true
			r.variables = append(r.variables, v)
		}
		r.note(o.Elements...)
	}
}
