package alu

import (
	"math"

	"warpstep/sim/arith"
	"warpstep/sim/ptx"
)

const (
	allIntegers = "s8|u8|" + integers
	wholes      = "rni|rzi|rmi|rpi"
)

var convertForms = []form{
	{"cvt {sat} " + allIntegers + " " + allIntegers, integerToInteger},
	{"cvt pack sat u16|s16 s32", packIntegers},
	{"cvt pack sat u8|s8 s32 b32", packIntegers},

	{"cvt " + roundings + " {ftz} {sat} f32 " + allIntegers, integerToFloat},
	{"cvt " + roundings + " {sat} f16|f64 " + allIntegers, integerToFloat},
	{"cvt " + roundings + " bf16 " + integers, integerToFloat},
	{"cvt " + wholes + " {ftz} {sat} " + allIntegers + " f32", floatToInteger},
	{"cvt " + wholes + " {sat} " + allIntegers + " f16|f64", floatToInteger},
	{"cvt " + wholes + " " + allIntegers + " bf16", floatToInteger},

	{"cvt {" + wholes + "} {ftz} {sat} f32 f32", floatToFloat},
	{"cvt {" + wholes + "} {sat} f64 f64", floatToFloat},
	{"cvt {" + wholes + "} {sat} f16 f16", floatToFloat},
	{"cvt {" + wholes + "} bf16 bf16", floatToFloat},
	{"cvt {ftz} {sat} f32 f16", floatToFloat},
	{"cvt {ftz} {sat} f64 f32", floatToFloat},
	{"cvt {sat} f64 f16", floatToFloat},
	{"cvt {ftz} f32 bf16", floatToFloat},
	{"cvt f64 bf16", floatToFloat},
	{"cvt " + roundings + " {ftz} {sat} f32 f64", floatToFloat},
	{"cvt " + roundings + " {ftz} {sat} f16 f32", floatToFloat},
	{"cvt " + roundings + " {sat} f16 f64", floatToFloat},
	{"cvt " + roundings + " {ftz} bf16 f32", floatToFloat},
	{"cvt " + roundings + " bf16 f64", floatToFloat},
	{"cvt {" + roundings + "} bf16 f16", floatToFloat},
	{"cvt {" + roundings + "} f16 bf16", floatToFloat},
	{"cvt rn|rz {relu} {satfinite} f16|bf16|f16x2|bf16x2 f32", floatToFloat},
	{"cvt rna {satfinite} tf32 f32", toTensorFloatAway},
	{"cvt rn|rz {relu} tf32 f32", toTensorFloat},
}

func integerToInteger(s spelling) Op {
	result, source := s.typeAt(0), s.typeAt(1)
	to, from := integerOf(result), integerOf(source)
	switch {
	case !s.has("sat"):
		return newOp(result, func(a, _, _, _ uint64) (uint64, uint64) { return from.extend(a), 0 }, source)
	case to.least() <= from.least() && to.greatest() >= from.greatest():
		return Op{} // nothing could saturate
	case from.signed:
		return newOp(result, func(a, _, _, _ uint64) (uint64, uint64) { return to.clamp(int64(from.extend(a))), 0 }, source)
	}
	return newOp(result, func(a, _, _, _ uint64) (uint64, uint64) { return min(a, to.greatest()), 0 }, source)
}

// packIntegers saturates a and b, and shifts them into c from below.
func packIntegers(s spelling) Op {
	to := integerOf(s.typeAt(0))
	op := newOp(ptx.U32, func(a, b, c, _ uint64) (uint64, uint64) {
		high, low := to.clamp(int64(int32(a)))&ones(to.bits), to.clamp(int64(int32(b)))&ones(to.bits)
		return (c<<to.bits|high)<<to.bits | low, 0
	}, ptx.S32, ptx.S32)
	if s.has("b32") {
		op.Sources = append(op.Sources, ptx.B32)
	}
	return op
}

func integerToFloat(s spelling) Op {
	result, source, mode := s.typeAt(0), s.typeAt(1), s.rounding()
	to, from := formatOf(result, false), integerOf(source)
	limit := limitOf(s, to)
	return newOp(result, func(a, _, _, _ uint64) (uint64, uint64) {
		negative := a&from.bias() != 0
		if negative {
			a = -from.extend(a)
		}
		return limit(to.pack(negative, a, 0, mode)), 0
	}, source)
}

var roundToWhole = map[string]func(float64) float64{"rni": math.RoundToEven, "rzi": math.Trunc, "rmi": math.Floor, "rpi": math.Ceil}

// floatToInteger always saturates.
func floatToInteger(s spelling) Op {
	result, source := s.typeAt(0), s.typeAt(1)
	to, from := integerOf(result), formatOf(source, s.has("ftz"))
	whole, _ := pick(s, roundToWhole)
	least, greatest := float64(to.least()), float64(to.greatest())
	ofNaN := arith.Bit(source == ptx.F64 || to.bits == 64) << (to.bits - 1)
	return newOp(result, func(a, _, _, _ uint64) (uint64, uint64) {
		switch x := whole(from.value(a)); {
		case math.IsNaN(x):
			return ofNaN, 0
		case x >= greatest:
			return to.greatest(), 0
		case x < 0:
			return uint64(int64(max(x, least))), 0
		default:
			return uint64(x), 0
		}
	}, source)
}

func floatToFloat(s spelling) Op {
	result, source, mode := s.typeAt(0), s.typeAt(1), s.rounding()
	if len(s.modifiers) == 2 && (result == source && source.Bits() > 16 || result == ptx.F32 && source == ptx.BF16) {
		// These only move bits, even a NaN's.
		shift := result.Bits() - source.Bits()
		return newOp(result, func(a, _, _, _ uint64) (uint64, uint64) { return a << shift, 0 }, source)
	}
	to := formatOf(result, s.has("ftz") && result == ptx.F32)
	from := formatOf(source, s.has("ftz") && source == ptx.F32 && result != ptx.F16)
	whole, toWhole := pick(s, roundToWhole)
	limit := limitOf(s, to)
	convert := func(a uint64) uint64 {
		if from.isNaN(a) {
			return limit(convertNaN(a, from, to))
		}
		x := from.value(a)
		if toWhole {
			x = whole(x)
		}
		return limit(to.round(x, mode))
	}
	if isPair(result) {
		return newOp(result, func(a, b, _, _ uint64) (uint64, uint64) { return convert(a)<<16 | convert(b), 0 }, source, source)
	}
	return newOp(result, func(a, _, _, _ uint64) (uint64, uint64) { return convert(a), 0 }, source)
}

// convertNaN keeps the sign and leading bits of a NaN where a double is involved.
func convertNaN(a uint64, from, to *format) uint64 {
	if from.sign != double.sign && to.sign != double.sign {
		return to.nan()
	}
	if from.flush {
		a = from.nan()
	}
	payload := a<<(64-from.fractionBits) | 1<<63
	return arith.Bit(a&from.sign != 0)*to.sign | to.infinity | payload>>(64-to.fractionBits)
}

// toTensorFloat leaves a float32 whose last 13 bits are zero.
func toTensorFloat(s spelling) Op {
	to, mode := formatOf(ptx.TF32, false), s.rounding()
	limit := limitOf(s, to)
	return newOp(ptx.TF32, func(a, _, _, _ uint64) (uint64, uint64) {
		return limit(to.round(single.value(a), mode)) << 13, 0
	}, ptx.F32)
}

// toTensorFloatAway is integer arithmetic on the GPU, which shows in its NaNs.
func toTensorFloatAway(s spelling) Op {
	const lastPlace = 1 << 13
	saturate := s.has("satfinite")
	return newOp(ptx.TF32, func(a, _, _, _ uint64) (uint64, uint64) {
		if finite(single.value(a)) {
			a += lastPlace / 2
		}
		if a &^= lastPlace - 1; saturate && !finite(single.value(a)) {
			a -= lastPlace
		}
		return a, 0
	}, ptx.F32)
}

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
