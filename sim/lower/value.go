package lower

import (
	"math/bits"

	"warpstep/sim/ptx"
)

// value is what the assembler knows of an integer: an unknown base, of which
// only the alignment is known, plus a constant.
type value struct {
	base   int // equal bases hold equal numbers; 0 stands for the number 0
	zeros  int // the base's low bits that are known to be zero
	offset int64
	shared bool // a generic address that is known to point into shared memory
}

const allZeros = 32

func constant(n int64) value { return value{zeros: allZeros, offset: n} }

func lowZeros(n int64) int { return bits.TrailingZeros32(uint32(n)) }

func (v value) isConstant() bool { return v.base == 0 }

// alignment is the number of low bits of the whole value that are known to be zero.
func (v value) alignment() int { return min(v.zeros, lowZeros(v.offset)) }

// valueNumbering numbers expressions, so that two which are spelled alike are seen to be equal.
type valueNumbering struct {
	numbers map[expression]int
	count   int
}

type expression struct {
	operation string
	a, b      value
}

// unknown is a value equal to no other.
func (b *valueNumbering) unknown(zeros int) value {
	b.count++
	return value{base: b.count, zeros: min(zeros, allZeros)}
}

func (b *valueNumbering) numbered(e expression, zeros int) value {
	v := b.unknown(zeros)
	if number, ok := b.numbers[e]; ok {
		v.base = number
	}
	b.numbers[e] = v.base
	v.shared = e.a.shared || e.b.shared
	return v
}

// foldOffset folds a value's offset into its base.
func (b *valueNumbering) foldOffset(v value) value {
	if v.isConstant() || v.offset == 0 {
		return v
	}
	return b.numbered(expression{a: v}, v.alignment())
}

func (b *valueNumbering) add(x, y value) value {
	offset := x.offset + y.offset
	x.offset, y.offset = 0, 0
	if x.base > y.base {
		x, y = y, x
	}
	if !x.isConstant() {
		y = b.numbered(expression{"add", x, y}, min(x.zeros, y.zeros))
	}
	y.offset = offset
	return y
}

func (b *valueNumbering) multiply(x, y value) value {
	if x.base > y.base {
		x, y = y, x
	}
	switch {
	case !x.isConstant():
		return b.numbered(expression{"mul", x, y}, x.alignment()+y.alignment())
	case y.isConstant() || x.offset == 0:
		return constant(x.offset * y.offset)
	}
	offset := x.offset * y.offset
	y.offset = 0
	product := b.numbered(expression{"mul", x, y}, x.alignment()+y.zeros)
	product.offset = offset
	return product
}

// result works out what an integer instruction makes of its sources. Like the
// assembler, it follows alignment through sums, products and bitwise logic, and
// loses it in right shifts, divisions, minima and maxima.
func (b *valueNumbering) result(in *ptx.Instruction, x, y, z value) value {
	operation := in.Mnemonic
	if in.Has("hi") || in.Has("sat") {
		operation = ""
	}
	switch operation {
	case "mov", "cvt":
		return x
	case "cvta":
		x.shared = in.Space() == ptx.Shared && !in.Has("to")
		return x
	case "add":
		return b.add(x, y)
	case "sub":
		return b.add(x, b.multiply(y, constant(-1)))
	case "neg":
		return b.multiply(x, constant(-1))
	case "mul", "mul24":
		return b.multiply(x, y)
	case "mad", "mad24":
		return b.add(b.multiply(x, y), z)
	case "shl":
		if y.isConstant() {
			return b.multiply(x, constant(1<<uint64(y.offset)))
		}
		return b.numbered(expression{operation, x, y}, x.alignment())
	case "and", "or", "xor":
		return b.logic(operation, x, y)
	case "selp":
		return b.unknown(min(x.alignment(), y.alignment()))
	case "bfi":
		return b.unknown(min(y.alignment(), x.alignment()+int(z.offset&(allZeros-1))))
	case "shr":
		return b.numbered(expression{in.Name(), x, y}, 0)
	}
	return b.unknown(0)
}

func (b *valueNumbering) logic(operation string, x, y value) value {
	// A constant that lies wholly below the base's lowest bit touches only the offset.
	low := y.isConstant() && (x.isConstant() || uint64(y.offset) < 1<<x.zeros)
	switch {
	case operation == "and" && low:
		return constant(x.offset & y.offset)
	case operation == "and":
		return b.numbered(expression{operation, x, y}, max(x.alignment(), y.alignment()))
	case operation == "or" && low:
		x.offset |= y.offset
		return x
	case x.isConstant() && y.isConstant():
		return constant(x.offset ^ y.offset)
	}
	return b.numbered(expression{operation, x, y}, min(x.alignment(), y.alignment()))
}
