package alu

import (
	"math"

	"warpstep/sim/arith"
	"warpstep/sim/ptx"
)

// Floats of 8 bits come in pairs, and are only ever converted.
var byteFloatForms = []form{
	{"cvt rn satfinite {relu} e4m3x2|e5m2x2 f32|f16x2", toByteFloats},
	{"cvt rn {relu} f16x2 e4m3x2|e5m2x2", fromByteFloats},
}

const byteNaN = 0x7f

func toByteFloats(s spelling) Op {
	source, relu := s.typeAt(1), s.has("relu")
	from, to, greatest := formatOf(source, false), newFormat(5, 2), 57344.0
	if s.has("e4m3x2") { // which has numbers where others have infinity
		to, greatest = newFormat(4, 3), 448
		to.infinity = byteNaN
	}
	least := -greatest * float64(arith.Bit(!relu))
	convert := func(a uint64) uint64 {
		return to.round(min(max(from.value(a), least), greatest), nearest) &^ (to.sign * arith.Bit(relu))
	}
	if isPair(source) {
		return newOp(ptx.B16, func(a, _, _, _ uint64) (uint64, uint64) { return convert(a>>16)<<8 | convert(a&0xffff), 0 }, source)
	}
	return newOp(ptx.B16, func(a, b, _, _ uint64) (uint64, uint64) { return convert(a)<<8 | convert(b), 0 }, source, source)
}

func fromByteFloats(s spelling) Op {
	limit, isE4M3 := limitOf(s, &half), s.has("e4m3x2")
	convert := func(a uint64) uint64 {
		x := half.value(a << 8) // an e5m2 is the upper half of an f16
		if isE4M3 {
			if x = half.value(a&0x80<<8|a&0x7f<<7) * 256; a&0x7f == byteNaN {
				x = math.NaN()
			}
		}
		return limit(half.round(x, nearest))
	}
	return newOp(ptx.F16x2, func(a, _, _, _ uint64) (uint64, uint64) { return convert(a>>8)<<16 | convert(a&0xff), 0 }, ptx.B16)
}
