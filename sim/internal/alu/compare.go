package alu

import (
	"math"

	"warpstep/sim/arith"
	"warpstep/sim/ptx"
)

const (
	orders      = "eq|ne|lt|le|gt|ge"
	floatOrders = orders + "|equ|neu|ltu|leu|gtu|geu|num|nan"
	joins       = " {and|or|xor} "
	selectable  = untyped + "|" + integers + "|f32|f64"
)

var compareForms = []form{
	{"setp eq|ne" + joins + untyped, setPredicate},
	{"setp " + orders + joins + signed, setPredicate},
	{"setp lo|ls|hi|hs|" + orders + joins + unsigned, setPredicate},
	{"setp " + floatOrders + joins + "{ftz} f32|f16|f16x2", setPredicate},
	{"setp " + floatOrders + joins + "f64|bf16|bf16x2", setPredicate},
	{"set eq|ne" + joins + "u32|s32|f32 " + untyped, setValue},
	{"set " + orders + joins + "u32|s32|f32 " + signed, setValue},
	{"set lo|ls|hi|hs|" + orders + joins + "u32|s32|f32 " + unsigned, setValue},
	{"set " + floatOrders + joins + "{ftz} u32|s32|f32 f32", setValue},
	{"set " + floatOrders + joins + "u32|s32|f32 f64", setValue},
	{"set " + floatOrders + joins + "{ftz} u16|s16|u32|s32|f16 f16", setValue},
	{"set " + floatOrders + joins + "{ftz} u32|s32|f16x2 f16x2", setValue},
	{"set " + floatOrders + joins + "u16|s16|u32|s32|bf16 bf16", setValue},
	{"set " + floatOrders + joins + "u32|s32|bf16x2 bf16x2", setValue},
	{"selp " + selectable, selectByPredicate},
	{"slct " + selectable + " s32", selectBySign},
	{"slct {ftz} " + selectable + " f32", selectBySign},
	{"testp finite|infinite|number|notanumber|normal|subnormal f32|f64", testClass},
}

// Two values stand in exactly one of these ways. A relation is the set for which it holds.
const (
	less uint64 = 1 << iota
	equal
	greater
	unordered
)

var relations = map[string]uint64{
	"eq": equal, "ne": less | greater, "num": less | equal | greater, "nan": unordered,
	"lt": less, "le": less | equal, "gt": greater, "ge": greater | equal,
	"lo": less, "ls": less | equal, "hi": greater, "hs": greater | equal,
	"equ": equal | unordered, "ltu": less | unordered, "leu": less | equal | unordered,
	"neu": less | greater | unordered, "gtu": greater | unordered, "geu": greater | equal | unordered,
}

// comparison gives the outcome for two elements of a type, and its opposite.
func comparison(s spelling, t ptx.Type) eval {
	holds, _ := pick(s, relations)
	if !t.Float() {
		bias := integerOf(t).bias()
		return func(a, b, _, _ uint64) (uint64, uint64) {
			p := holds >> (arith.Bit(a^bias >= b^bias) + arith.Bit(a^bias > b^bias)) & 1
			return p, p ^ 1
		}
	}
	f := formatOf(t, s.has("ftz"))
	return func(a, b, _, _ uint64) (uint64, uint64) {
		x, y := f.value(a), f.value(b)
		p := holds >> (3 - 3*arith.Bit(x < y) - 2*arith.Bit(x == y) - arith.Bit(x > y)) & 1
		return p, p ^ 1
	}
}

// predicates is setp: for a packed type, p and q are the outcomes of the two halves.
func predicates(s spelling, t ptx.Type) Op {
	element := comparison(s, t)
	compare := element
	if isPair(t) {
		compare = func(a, b, _, _ uint64) (p, q uint64) {
			p, _ = element(a&0xffff, b&0xffff, 0, 0)
			q, _ = element(a>>16, b>>16, 0, 0)
			return p, q
		}
	}
	join, joined := pick(s, connectives)
	if !joined {
		return newOp(ptx.Pred, compare, t, t)
	}
	return newOp(ptx.Pred, func(a, b, c, _ uint64) (p, q uint64) {
		p, q = compare(a, b, 0, 0)
		p, _ = join(p, c, 0, 0)
		q, _ = join(q, c, 0, 0)
		return p, q
	}, t, t, ptx.Pred)
}

func setPredicate(s spelling) Op { return predicates(s, s.typeAt(0)) }

// setValue writes truth as 1.0 in a floating-point type, and otherwise as all ones.
func setValue(s spelling) Op {
	result, source := s.typeAt(0), s.typeAt(1)
	test := predicates(s, source)
	low, high := ones(result.Bits()), uint64(0)
	if result.Float() {
		low = formatOf(result, false).round(1, nearest)
	}
	if isPair(source) {
		low, high = low&0xffff, low&0xffff<<16
	}
	return newOp(result, func(a, b, c, _ uint64) (uint64, uint64) {
		p, q := test.Eval(a, b, c, 0)
		return p*low | q*high, 0
	}, test.Sources...)
}

func selectByPredicate(s spelling) Op {
	t := s.typeAt(0)
	return newOp(t, func(a, b, c, _ uint64) (uint64, uint64) { return b ^ (a^b)&-c, 0 }, t, t, ptx.Pred)
}

func selectBySign(s spelling) Op {
	t, chooser := s.typeAt(0), s.typeAt(1)
	compare := comparison(spelling{"setp", append([]string{"ge"}, s.modifiers...)}, chooser)
	return newOp(t, func(a, b, c, _ uint64) (uint64, uint64) {
		p, _ := compare(c, 0, 0, 0)
		return b ^ (a^b)&-p, 0
	}, t, t, chooser)
}

func testClass(s spelling) Op {
	t := s.typeAt(0)
	f := formatOf(t, false)
	// Each class is a range of magnitudes, but for zero, which PTX counts as normal.
	span, _ := pick(s, map[string][2]uint64{
		"finite": {0, f.infinity - 1}, "infinite": {f.infinity, f.infinity},
		"number": {0, f.infinity}, "notanumber": {f.infinity + 1, math.MaxUint64},
		"normal": {f.leastNormal(), f.infinity - 1}, "subnormal": {1, f.leastNormal() - 1},
	})
	zeroToo := s.has("normal")
	return newOp(ptx.Pred, func(a, _, _, _ uint64) (uint64, uint64) {
		a &^= f.sign
		return arith.Bit(span[0] <= a && a <= span[1] || zeroToo && a == 0), 0
	}, t)
}
