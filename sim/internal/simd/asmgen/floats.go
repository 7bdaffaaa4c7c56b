package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The relations that VCMPPS takes.
const (
	less      = operand.U8(1)
	atMost    = operand.U8(2)
	unordered = operand.U8(3)
)

func ordered(relation operand.U8) vector {
	return binary(func(operands ...operand.Op) { build.VCMPPS(append([]operand.Op{relation}, operands...)...) })
}

// withSign combines the sign bit with A.
func withSign(emit instruction) vector {
	return func(m *machine, i int) reg.VecVirtual {
		a, sign := same(m, i), build.YMM()
		build.VPCMPEQD(a, a, sign)
		build.VPSLLD(operand.U8(31), sign, sign)
		emit(a, sign, a)
		return a
	}
}

// extreme chooses in both operand orders, since AVX2 takes the second operand of two zeros, or if either is a NaN.
func extreme(choose, joinZeros instruction) vector {
	return func(m *machine, i int) reg.VecVirtual {
		a, b := same(m, i), load(m.b.Offset(i*vectorBytes))
		v, other := build.YMM(), build.YMM()
		build.VCMPPS(unordered, a, a, v)
		build.VBLENDVPS(v, b, a, a)
		build.VCMPPS(unordered, b, b, v)
		build.VBLENDVPS(v, a, b, b)
		choose(a, b, v)
		choose(b, a, other)
		joinZeros(other, v, v)
		return v
	}
}

func fromInteger(m *machine, i int) reg.VecVirtual {
	v := same(m, i)
	build.VCVTDQ2PS(v, v)
	return v
}

func fromHalf(m *machine, i int) reg.VecVirtual {
	const evenQuarters = operand.U8(0b10_00)
	v := same(m, i)
	build.VPSLLD(operand.U8(16), v, v)
	build.VPSRLD(operand.U8(16), v, v)
	build.VPACKUSDW(v, v, v)
	build.VPERMQ(evenQuarters, v, v)
	build.VCVTPH2PS(v.AsX(), v)
	return v
}
