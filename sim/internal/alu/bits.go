package alu

import (
	"math"
	"math/bits"

	"warpstep/sim/ptx"
)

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
