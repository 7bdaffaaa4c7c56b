package alu

import (
	"math"
	"math/bits"

	"warpstep/sim/arith"
	"warpstep/sim/ptx"
)

var logicForms = []form{
	{"and|or|xor pred|" + untyped, func(s spelling) Op { return uniform(s.typeAt(0), 2, connectives[s.mnemonic]) }},
	{"not pred|" + untyped, complement},
	{"cnot " + untyped, isZero},
	{"lop3 b32", lookUpLogic},
	{"shl " + untyped, shiftLeft},
	{"shr " + untyped + "|" + integers, shiftRight},
	{"shf l|r clamp|wrap b32", funnelShift},
	{"prmt b32 {f4e|b4e|rc8|ecl|ecr|rc16}", permuteBytes},
}

var connectives = map[string]eval{
	"and": func(a, b, _, _ uint64) (uint64, uint64) { return a & b, 0 },
	"or":  func(a, b, _, _ uint64) (uint64, uint64) { return a | b, 0 },
	"xor": func(a, b, _, _ uint64) (uint64, uint64) { return a ^ b, 0 },
}

func complement(s spelling) Op {
	t := s.typeAt(0)
	all := ones(t.Bits())
	return uniform(t, 1, func(a, _, _, _ uint64) (uint64, uint64) { return a ^ all, 0 })
}

func isZero(s spelling) Op {
	return uniform(s.typeAt(0), 1, func(a, _, _, _ uint64) (uint64, uint64) { return arith.Bit(a == 0), 0 })
}

// lookUpLogic applies a truth table, in which a's bit chooses the upper half.
func lookUpLogic(spelling) Op {
	return uniform(ptx.B32, 4, func(a, b, c, table uint64) (result, _ uint64) {
		for row := range uint64(8) {
			result |= -(table >> row & 1) & (a ^ (row>>2&1 - 1)) & (b ^ (row>>1&1 - 1)) & (c ^ (row&1 - 1))
		}
		return result, 0
	})
}

func shiftLeft(s spelling) Op {
	t := s.typeAt(0)
	return newOp(t, func(a, b, _, _ uint64) (uint64, uint64) { return a << b, 0 }, t, ptx.U32)
}

func (n integer) shiftRight(x, count uint64) uint64 {
	if n.signed {
		return uint64(int64(n.extend(x)) >> count)
	}
	return x >> count
}

func shiftRight(s spelling) Op {
	t := s.typeAt(0)
	n := integerOf(t)
	return newOp(t, func(a, b, _, _ uint64) (uint64, uint64) { return n.shiftRight(a, b), 0 }, t, ptx.U32)
}

func funnelShift(s spelling) Op {
	left, wrap := s.has("l"), s.has("wrap")
	return newOp(ptx.B32, func(low, high, count, _ uint64) (uint64, uint64) {
		if count = amount(count, wrap); left {
			count = 32 - count
		}
		return (high<<32 | low) >> count, 0
	}, ptx.B32, ptx.B32, ptx.U32)
}

// permuteModes gives the general selector that each of a mode's four stands for.
var permuteModes = map[string][4]uint64{
	"f4e":  {0x3210, 0x4321, 0x5432, 0x6543},
	"b4e":  {0x5670, 0x6701, 0x7012, 0x0123},
	"rc8":  {0x0000, 0x1111, 0x2222, 0x3333},
	"ecl":  {0x3210, 0x3211, 0x3222, 0x3333},
	"ecr":  {0x0000, 0x1110, 0x2210, 0x3210},
	"rc16": {0x1010, 0x3232, 0x1010, 0x3232},
}

// permuteBytes picks a byte of b:a for each digit of the selector. A digit of 8
// or more asks for that byte's sign instead.
func permuteBytes(s spelling) Op {
	selectors, hasMode := pick(s, permuteModes)
	return uniform(ptx.B32, 3, func(a, b, selector, _ uint64) (result, _ uint64) {
		if hasMode {
			selector = selectors[selector&3]
		}
		for i := range 4 {
			digit := selector >> (4 * i)
			picked := (b<<32 | a) >> (digit & 7 * 8) & 0xff
			if digit&8 != 0 {
				picked = picked >> 7 * 0xff
			}
			result |= picked << (8 * i)
		}
		return result, 0
	})
}

var bitForms = []form{
	{"popc b32|b64", popCount},
	{"clz b32|b64", countLeadingZeros},
	{"brev b32|b64", reverseBits},
	{"bfind {shiftamt} u32|u64|s32|s64", findLeadingBit},
	{"fns b32", findNthBit},
	{"bfe u32|u64|s32|s64", extractField},
	{"bfi b32|b64", insertField},
	{"bmsk clamp|wrap b32", fieldMask},
	{"szext clamp|wrap u32|s32", extendField},
}

const noBit = math.MaxUint32

func popCount(s spelling) Op {
	return newOp(ptx.U32, func(a, _, _, _ uint64) (uint64, uint64) { return uint64(bits.OnesCount64(a)), 0 }, s.typeAt(0))
}

func countLeadingZeros(s spelling) Op {
	t := s.typeAt(0)
	return newOp(ptx.U32, func(a, _, _, _ uint64) (uint64, uint64) { return uint64(t.Bits() - bits.Len64(a)), 0 }, t)
}

func reverseBits(s spelling) Op {
	t := s.typeAt(0)
	return uniform(t, 1, func(a, _, _, _ uint64) (uint64, uint64) { return bits.Reverse64(a) >> (64 - t.Bits()), 0 })
}

// findLeadingBit finds the highest bit that differs from the sign.
func findLeadingBit(s spelling) Op {
	t, asShift := s.typeAt(0), s.has("shiftamt")
	n := integerOf(t)
	return newOp(ptx.U32, func(a, _, _, _ uint64) (uint64, uint64) {
		if a&n.bias() != 0 {
			a ^= ones(n.bits)
		}
		switch {
		case a == 0:
			return noBit, 0
		case asShift:
			return uint64(n.bits - bits.Len64(a)), 0
		}
		return uint64(bits.Len64(a) - 1), 0
	}, t)
}

// findNthBit counts set bits from a base, downwards for a negative count.
func findNthBit(spelling) Op {
	return newOp(ptx.B32, func(mask, base, count, _ uint64) (uint64, uint64) {
		left, step := int64(int32(count)), uint64(1)
		switch {
		case left == math.MinInt32: // whose negation overflows on the GPU
			return 0, 0
		case left < 0:
			left, step = -left, math.MaxUint64
		case left == 0: // asks about the base alone
			left, step = 1, 32
		}
		for at := base; at < 32; at += step {
			if left -= int64(mask >> at & 1); left == 0 {
				return at, 0
			}
		}
		return noBit, 0
	}, ptx.B32, ptx.U32, ptx.S32)
}

// placeMask is the part of a field's start or length that counts. PTX says 8
// bits, but the 64-bit instructions are made of shifts, which read more.
func placeMask(t ptx.Type) uint64 {
	if t.Bits() == 64 {
		return math.MaxUint32
	}
	return 0xff
}

func extractField(s spelling) Op {
	t := s.typeAt(0)
	n, place := integerOf(t), placeMask(t)
	return newOp(t, func(a, start, length, _ uint64) (uint64, uint64) {
		start, length = start&place, length&place
		if length == 0 {
			return 0, 0
		}
		return integer{int(min(length, 64)), n.signed}.extend(n.shiftRight(a, start)), 0
	}, t, ptx.U32, ptx.U32)
}

func insertField(s spelling) Op {
	t := s.typeAt(0)
	place := placeMask(t)
	return newOp(t, func(field, into, start, length uint64) (uint64, uint64) {
		start, length = start&place, length&place
		mask := ones(length) << start
		return into&^mask | field<<start&mask, 0
	}, t, t, ptx.U32, ptx.U32)
}

// amount limits a count of bits to 32, by clamping or wrapping.
func amount(count uint64, wrap bool) uint64 {
	if wrap {
		return count & 31
	}
	return min(count, 32)
}

func fieldMask(s spelling) Op {
	wrap := s.has("wrap")
	return uniform(ptx.B32, 2, func(start, length, _, _ uint64) (uint64, uint64) {
		return ones(amount(length, wrap)) << amount(start, wrap), 0
	})
}

func extendField(s spelling) Op {
	t, wrap := s.typeAt(0), s.has("wrap")
	return newOp(t, func(a, length, _, _ uint64) (uint64, uint64) {
		if length = amount(length, wrap); length == 0 {
			return 0, 0
		}
		return integer{int(length), t.Signed()}.extend(a), 0
	}, t, ptx.U32)
}
