package sim

import (
	"math"

	"warpstep/sim/internal/schedule"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

// Every operand becomes a register, so that ops know no other kind.

func (d *decoder) fresh(kind simd.Kind) simd.Reg {
	d.slots += kind.Slots()
	return simd.Reg{Slot: uint32(d.slots - kind.Slots()), Kind: kind}
}

// purpose keeps apart the scratch registers that one instruction needs at once.
type purpose uint8

const (
	forData purpose = iota
	forAddress
	forGuard
	forSource
	forResult
	forCarry
)

type scratchKey struct {
	purpose purpose
	kind    simd.Kind
	index   int
}

// temporary returns a register that carries a value between the stages of an instruction.
func (d *decoder) temporary(use purpose, kind simd.Kind, index int) simd.Reg {
	key := scratchKey{use, kind, index}
	if d.scratch[key].Kind == 0 {
		d.scratch[key] = d.fresh(kind)
	}
	return d.scratch[key]
}

func (d *decoder) operand(index int) ptx.Operand {
	if !d.require(index < len(d.in.Operands)) {
		return ptx.Operand{Kind: ptx.Integer}
	}
	return d.in.Operands[index]
}

// immediate is an operand that must be written as a number.
func (d *decoder) immediate(index int) int {
	o := d.operand(index)
	d.require(o.Kind == ptx.Integer)
	return int(uint32(o.Bits))
}

// register checks that an operand is a register that can hold the type.
func (d *decoder) register(o ptx.Operand, t ptx.Type) simd.Reg {
	if !d.require(o.Kind == ptx.InReg && (d.Types[o.Reg] == ptx.Pred) == (t == ptx.Pred) && d.Types[o.Reg] != ptx.B128) {
		return d.temporary(forResult, schedule.KindOf(t), 0)
	}
	return d.Regs[o.Reg]
}

// destination is the register that an operand names, or none for "_".
func (d *decoder) destination(o ptx.Operand, t ptx.Type) simd.Reg {
	if o.Kind == ptx.Sink {
		return simd.Reg{}
	}
	return d.register(o, t)
}

// destinations decodes the first operand, which may be a pair "d|p".
func (d *decoder) destinations(t ptx.Type) (value, predicate simd.Reg) {
	o := d.operand(0)
	if o.Kind == ptx.Pair {
		return d.destination(o.Elements[0], t), d.destination(o.Elements[1], ptx.Pred)
	}
	return d.destination(o, t), simd.Reg{}
}

// source returns a register that holds the operand's value as the type.
func (d *decoder) source(o ptx.Operand, t ptx.Type) simd.Reg {
	kind := schedule.KindOf(t)
	if bits, ok := o.Constant(t); ok {
		if o.Negated {
			bits ^= 1
		}
		return d.constant(bits, kind)
	}
	switch o.Kind {
	case ptx.Special:
		return d.special(o, kind)
	case ptx.Symbol, ptx.Callee:
		return d.symbol(o, kind)
	}
	r := d.register(o, t)
	if o.Negated {
		inverse := d.temporary(forSource, simd.Predicate, int(r.Slot))
		d.emitLanewise(inverse, r, simd.Reg{}, func(a, _ uint64) uint64 { return a ^ 1 })
		return inverse
	}
	return r
}

// sources decodes a vector of so many elements.
func (d *decoder) sources(o ptx.Operand, t ptx.Type, count int) []simd.Reg {
	return d.vectorOf(o, count, func(part ptx.Operand) simd.Reg { return d.source(part, t) })
}

// results decodes a vector of destinations, with a spare register for any "_".
func (d *decoder) results(o ptx.Operand, t ptx.Type, count int) []simd.Reg {
	return d.vectorOf(o, count, func(part ptx.Operand) simd.Reg {
		if part.Kind == ptx.Sink {
			return d.temporary(forResult, schedule.KindOf(t), 0)
		}
		r := d.register(part, t)
		d.require(r.Kind >= schedule.KindOf(t))
		return r
	})
}

func (d *decoder) vectorOf(o ptx.Operand, count int, decode func(ptx.Operand) simd.Reg) []simd.Reg {
	regs := make([]simd.Reg, count)
	if parts := o.Parts(); d.require(len(parts) == count) {
		for i, part := range parts {
			regs[i] = decode(part)
		}
	}
	return regs
}

// address decodes "[base+offset]".
func (d *decoder) address(o ptx.Operand) (base simd.Reg, offset int) {
	switch {
	case !d.require(o.Kind == ptx.Address && len(o.Elements) == 0):
		return d.constant(0, simd.Long), 0
	case o.Reg != ptx.NoReg:
		base = d.register(ptx.Operand{Kind: ptx.InReg, Reg: o.Reg}, ptx.U64)
	case o.Variable != nil:
		base = d.symbol(ptx.Operand{Kind: ptx.Symbol, Variable: o.Variable}, simd.Long)
	default:
		return d.constant(uint64(o.Offset), simd.Long), 0
	}
	if o.Offset < math.MinInt32/2 || o.Offset > math.MaxInt32/2 {
		sum := d.temporary(forAddress, base.Kind, 1)
		d.emitLanewise(sum, base, simd.Reg{}, func(a, _ uint64) uint64 { return a + uint64(o.Offset) })
		return sum, 0
	}
	return base, int(o.Offset)
}

// lowBits is a mask for a value of so many bits.
func lowBits(bits int) uint64 { return math.MaxUint64 >> (64 - min(bits, 64)) }

// widen returns how a result of the type fills a register: it is extended by
// its sign, or by zeros.
func (d *decoder) widen(t ptx.Type, to ptx.Operand) func(uint64) uint64 {
	spare, mask := 64-t.Bits(), lowBits(t.Bits())
	if t.Signed() && to.Kind == ptx.InReg && d.Types[to.Reg].Bits() > t.Bits() {
		mask = lowBits(d.Types[to.Reg].Bits())
		return func(v uint64) uint64 { return uint64(int64(v<<spare)>>spare) & mask }
	}
	return func(v uint64) uint64 { return v & mask }
}
