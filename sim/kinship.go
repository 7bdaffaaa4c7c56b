package sim

import (
	"slices"

	"warpstep/sim/internal/simd"
	"warpstep/sim/internal/simd/code"
)

// An unrolled loop makes each address from the one before, by adding a stride that
// is the same in all lanes. Such addresses have one shape, which is looked at once.

// linkSameShapeAccesses tells each batch of loads or stores of the latest before it, in its
// segment, whose addresses surely have the same shape.
func (d *decoder) linkSameShapeAccesses() {
	uniform := d.uniformRegisters()
	for i := range d.segments {
		shapes := map[simd.Reg]*shapeClass{}
		classOf := func(r simd.Reg) *shapeClass {
			if shapes[r] == nil {
				shapes[r] = new(shapeClass)
			}
			return shapes[r]
		}
		for n := range d.segments[i].batches {
			b := &d.segments[i].batches[n]
			if b.transfer != nil && b.ops[0].guard.Kind == 0 {
				f := classOf(b.transfer.address)
				b.sameShapeAs, f.latest = f.latest, b.transfer
			}
			for _, o := range b.ops {
				var f *shapeClass
				if from := shifted(o, uniform); from.Kind != 0 {
					f = classOf(from)
				}
				for _, r := range o.writes {
					shapes[r] = f
				}
			}
		}
	}
}

// shapeClass is registers whose values have one shape.
type shapeClass struct{ latest *transfer }

// shifted returns the register to which an op adds a uniform one, if that is what it does.
func shifted(o *op, uniform map[simd.Reg]bool) simd.Reg {
	if isVector(o) && o.guard.Kind == 0 && (o.vector.code == code.Add32 || o.vector.code == code.Add64) {
		if i := slices.IndexFunc(o.vector.sources, func(r simd.Reg) bool { return uniform[r] }); i >= 0 {
			return o.vector.sources[1-i]
		}
	}
	return simd.Reg{}
}

// uniformRegisters lists those that only ever hold one value, in any lane that reads them.
func (d *decoder) uniformRegisters() map[simd.Reg]bool {
	uniform, defs := map[simd.Reg]bool{}, map[simd.Reg]int{}
	for key, r := range d.named {
		uniform[r] = key.special == ""
	}
	for _, reg := range d.Undefined {
		defs[d.Regs[reg]]++
	}
	var ops []*op
	for i := range d.segments {
		ops = append(append(ops, d.segments[i].ops...), d.segments[i].exit)
	}
	for _, o := range ops {
		for _, r := range o.writes {
			defs[r]++
		}
	}
	for _, o := range ops {
		if isVector(o) && o.guard.Kind == 0 && defs[o.writes[0]] == 1 {
			uniform[o.writes[0]] = !slices.ContainsFunc(o.vector.sources, func(r simd.Reg) bool { return !uniform[r] })
		}
	}
	return uniform
}
