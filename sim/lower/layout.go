package lower

import (
	"warpstep/sim/arith"
	"warpstep/sim/ptx"
)

// maxSharedWidth is the most bytes that a lane moves in one shared access.
const maxSharedWidth = 16

// layOutShared places the kernel's own variables in the order of their
// declarations, then the module's, then those of the functions it calls.
func (k *Kernel) layOutShared(r *reachable) {
	var inner []*ptx.Variable
	isInner := map[*ptx.Variable]bool{}
	for _, f := range r.functions {
		inner = append(inner, f.Variables...)
	}
	for _, v := range inner {
		isInner[v] = true
	}
	own := len(r.functions[0].Variables)
	order := inner[:own:own]
	for _, v := range r.variables {
		if !isInner[v] {
			order = append(order, v)
		}
	}

	var dynamic []*ptx.Variable
	dynamicAlign := maxSharedWidth
	for _, v := range append(order, inner[own:]...) {
		switch {
		case v.Space != ptx.Shared || !r.hasVariable[v]:
		case v.Extern || v.Bytes == 0:
			dynamic = append(dynamic, v)
			dynamicAlign = max(dynamicAlign, v.Align)
		default:
			offset := arith.RoundUp(k.StaticSharedBytes, max(v.Align, 1))
			k.Shared = append(k.Shared, Placement{v, offset})
			k.StaticSharedBytes = offset + v.Bytes
		}
	}
	k.DynamicSharedOffset = arith.RoundUp(k.StaticSharedBytes, dynamicAlign)
	for _, v := range dynamic {
		k.Shared = append(k.Shared, Placement{v, k.DynamicSharedOffset})
	}
}
