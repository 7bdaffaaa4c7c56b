package alu

import (
	"cmp"
	"math"
	"math/bits"

	"warpstep/sim/arith"
	"warpstep/sim/ptx"
)

const carryTypes = "u32|s32|u64|s64"

var integerForms = []form{
	{"add|sub " + integers, addIntegers},
	{"add s16x2|u16x2", onPairs(addIntegers)},
	{"add|sub sat s32", addSaturating},
	{"add|sub cc " + carryTypes, addWithCarry},
	{"addc|subc {cc} " + carryTypes, addWithCarry},
	{"mul|mad lo|hi " + integers, multiplyIntegers},
	{"mul|mad wide s16|s32|u16|u32", multiplyIntegers},
	{"mul24|mad24 lo|hi s32|u32", multiplyIntegers},
	{"mad|mad24 hi sat s32", multiplyIntegers},
	{"mad lo|hi cc " + carryTypes, multiplyWithCarry},
	{"madc lo|hi {cc} " + carryTypes, multiplyWithCarry},
	{"div|rem " + integers, divideIntegers},
	{"abs|neg " + signed, negateInteger},
	{"min|max " + integers, extremeInteger},
	{"min|max relu s32", extremeInteger},
	{"min|max u16x2", onPairs(extremeInteger)},
	{"min|max {relu} s16x2", onPairs(extremeInteger)},
	{"sad " + integers, absoluteDifference},
	{"dp4a u32|s32 u32|s32", dotProduct},
	{"dp2a lo|hi u32|s32 u32|s32", dotProduct},
}

// integer is how to read some bits as a whole number.
type integer struct {
	bits   int
	signed bool
}

func integerOf(t ptx.Type) integer { return integer{t.Bits(), t.Signed()} }

// extend widens the low bits of x to 64.
func (n integer) extend(x uint64) uint64 {
	spare := uint(64-n.bits) & 63
	if n.signed {
		return uint64(int64(x<<spare) >> spare)
	}
	return x << spare >> spare
}

// bias is what to XOR with two zero-extended values so that they compare as unsigned.
func (n integer) bias() uint64 { return arith.Bit(n.signed) << (n.bits - 1) }

func (n integer) least() int64     { return -int64(n.bias()) }
func (n integer) greatest() uint64 { return ones(n.bits - int(arith.Bit(n.signed))) }

// clamp brings x into range.
func (n integer) clamp(x int64) uint64 {
	if x < 0 {
		return uint64(max(x, n.least()))
	}
	return min(uint64(x), n.greatest())
}

func saturate32(x int64) uint64 { return uint64(min(max(x, math.MinInt32), math.MaxInt32)) }

// onPairs makes the s16x2 and u16x2 forms of an instruction from its 16-bit ones.
func onPairs(build func(spelling) Op) func(spelling) Op {
	return func(s spelling) Op {
		element := "u16"
		if s.has("s16x2") {
			element = "s16"
		}
		op := build(spelling{s.mnemonic, append([]string{element}, s.modifiers...)})
		return uniform(ptx.B32, len(op.Sources), pairwise(op.Eval))
	}
}

func addIntegers(s spelling) Op {
	if s.mnemonic == "sub" {
		return uniform(s.typeAt(0), 2, func(a, b, _, _ uint64) (uint64, uint64) { return a - b, 0 })
	}
	return uniform(s.typeAt(0), 2, func(a, b, _, _ uint64) (uint64, uint64) { return a + b, 0 })
}

func addSaturating(s spelling) Op {
	sign := 1 - 2*int64(arith.Bit(s.mnemonic == "sub"))
	return uniform(ptx.S32, 2, func(a, b, _, _ uint64) (uint64, uint64) {
		return saturate32(int64(int32(a)) + sign*int64(int32(b))), 0
	})
}

// addCarrying adds zero-extended values of 32 or 64 bits.
func addCarrying(width int, a, b, carry uint64) (sum, carryOut uint64) {
	sum, carryOut = bits.Add64(a, b, carry)
	return sum, carryOut | sum>>width
}

func addWithCarry(s spelling) Op {
	t, carryIn := s.typeAt(0), s.mnemonic == "addc" || s.mnemonic == "subc"
	width, used := t.Bits(), arith.Bit(carryIn)
	op := uniform(t, 2, func(a, b, carry, _ uint64) (uint64, uint64) { return addCarrying(width, a, b, carry&used) })
	if s.mnemonic == "sub" || s.mnemonic == "subc" {
		// The hardware adds the complement, so its flag is set when there is no borrow.
		op.Eval = func(a, b, carry, _ uint64) (uint64, uint64) {
			return addCarrying(width, a, b^ones(width), carry&used|(1-used))
		}
	}
	op.CarryIn, op.CarryOut = carryIn, s.has("cc")
	return op
}

// product multiplies, keeping the part that the spelling asks for, and adds c.
func product(s spelling) eval {
	n := integerOf(s.typeAt(0))
	shift := n.bits
	if s.mnemonic == "mul24" || s.mnemonic == "mad24" {
		n.bits, shift = 24, 16
	}
	keep := -arith.Bit(s.mnemonic[:3] == "mad")
	switch {
	case s.has("lo") && n.bits != 24:
		return func(a, b, c, _ uint64) (uint64, uint64) { return a*b + c&keep, 0 }
	case !s.has("hi"):
		return func(a, b, c, _ uint64) (uint64, uint64) { return n.extend(a)*n.extend(b) + c&keep, 0 }
	case s.has("sat"):
		return func(a, b, c, _ uint64) (uint64, uint64) {
			return saturate32(int64(n.extend(a)*n.extend(b))>>shift + int64(int32(c))), 0
		}
	case n.bits < 64:
		return func(a, b, c, _ uint64) (uint64, uint64) { return n.extend(a)*n.extend(b)>>shift + c&keep, 0 }
	}
	return func(a, b, c, _ uint64) (uint64, uint64) {
		high, _ := bits.Mul64(a, b)
		if n.signed {
			high -= a>>63*b + b>>63*a
		}
		return high + c&keep, 0
	}
}

var twiceAsWide = map[ptx.Type]ptx.Type{ptx.S16: ptx.S32, ptx.S32: ptx.S64, ptx.U16: ptx.U32, ptx.U32: ptx.U64}

func multiplyIntegers(s spelling) Op {
	t := s.typeAt(0)
	op := uniform(t, 2, product(s))
	if s.has("wide") {
		op.Result = twiceAsWide[t]
	}
	if s.mnemonic[:3] == "mad" {
		op.Sources = append(op.Sources, op.Result)
	}
	return op
}

func multiplyWithCarry(s spelling) Op {
	t, multiply, carryIn := s.typeAt(0), product(s), s.mnemonic == "madc"
	width, used := t.Bits(), arith.Bit(carryIn)
	op := uniform(t, 3, func(a, b, c, carry uint64) (uint64, uint64) {
		part, _ := multiply(a, b, 0, 0)
		return addCarrying(width, part&ones(width), c, carry&used)
	})
	op.CarryIn, op.CarryOut = carryIn, s.has("cc")
	return op
}

func divideIntegers(s spelling) Op {
	t, remainder := s.typeAt(0), s.mnemonic == "rem"
	n := integerOf(t)
	return uniform(t, 2, func(a, b, _, _ uint64) (uint64, uint64) {
		var quotient uint64
		switch {
		case b == 0: // PTX leaves this open, and a GPU does not trap.
			return math.MaxUint64, 0
		case n.signed:
			quotient = uint64(int64(n.extend(a)) / int64(n.extend(b)))
		default:
			quotient = a / b
		}
		if remainder {
			return a - quotient*b, 0
		}
		return quotient, 0
	})
}

func negateInteger(s spelling) Op {
	t, always := s.typeAt(0), s.mnemonic == "neg"
	sign := integerOf(t).bias()
	return uniform(t, 1, func(a, _, _, _ uint64) (uint64, uint64) {
		if always || a&sign != 0 {
			return -a, 0
		}
		return a, 0
	})
}

func extremeInteger(s spelling) Op {
	t := s.typeAt(0)
	bias := integerOf(t).bias()
	floor := bias * arith.Bit(s.has("relu"))
	if s.mnemonic == "min" {
		return uniform(t, 2, func(a, b, _, _ uint64) (uint64, uint64) { return max(min(a^bias, b^bias), floor) ^ bias, 0 })
	}
	return uniform(t, 2, func(a, b, _, _ uint64) (uint64, uint64) { return max(a^bias, b^bias, floor) ^ bias, 0 })
}

func absoluteDifference(s spelling) Op {
	t := s.typeAt(0)
	bias := integerOf(t).bias()
	return uniform(t, 3, func(a, b, c, _ uint64) (uint64, uint64) {
		return c + max(a^bias, b^bias) - min(a^bias, b^bias), 0
	})
}

func dotProduct(s spelling) Op {
	left, right := s.typeAt(0), s.typeAt(1)
	x, y := integer{8, left.Signed()}, integer{8, right.Signed()}
	if s.mnemonic == "dp2a" {
		x.bits = 16
	}
	skip, sum := 16*arith.Bit(s.has("hi")), ptx.S32
	if !x.signed && !y.signed {
		sum = ptx.U32
	}
	return newOp(sum, func(a, b, c, _ uint64) (uint64, uint64) {
		for b >>= skip; a != 0; a, b = a>>x.bits, b>>8 {
			c += x.extend(a) * y.extend(b)
		}
		return c, 0
	}, left, right, sum)
}

// These treat a word as two or four numbers. Intrinsics such as __vadd4 become them.
const videoMnemonics = "vadd2|vadd4|vsub2|vsub4|vavrg2|vavrg4|vabsdiff2|vabsdiff4|vmin2|vmin4|vmax2|vmax4"

var videoForms = []form{
	{videoMnemonics + " u32 u32 u32 {sat|add}", video},
	{videoMnemonics + " s32 s32 s32 {sat|add}", video},
	{"vset2|vset4 u32 u32 " + orders, video},
	{"vset2|vset4 s32 s32 " + orders, video},
}

var videoFunctions = map[string]func(x, y int64) int64{
	"vadd":     func(x, y int64) int64 { return x + y },
	"vsub":     func(x, y int64) int64 { return x - y },
	"vavrg":    func(x, y int64) int64 { return (x + y) - (x+y)/2 }, // rounded away from zero
	"vabsdiff": func(x, y int64) int64 { return max(x-y, y-x) },
	"vmin":     func(x, y int64) int64 { return min(x, y) },
	"vmax":     func(x, y int64) int64 { return max(x, y) },
}

// video packs its results, or with .add sums them into c.
func video(s spelling) Op {
	name, count := s.mnemonic[:len(s.mnemonic)-1], s.mnemonic[len(s.mnemonic)-1]-'0'
	n, function := integer{32 / int(count), s.has("s32")}, videoFunctions[name]
	if holds, isSet := pick(s, relations); isSet {
		function = func(x, y int64) int64 { return int64(holds >> (cmp.Compare(x, y) + 1) & 1) }
	}
	saturate, sum := s.has("sat"), s.has("add")
	return uniform(ptx.B32, 3, func(a, b, c, _ uint64) (packed, _ uint64) {
		for at := 0; at < 32; at += n.bits {
			part := uint64(function(int64(n.extend(a>>at)), int64(n.extend(b>>at))))
			if saturate {
				part = n.clamp(int64(part))
			}
			packed, c = packed|part&ones(n.bits)<<at, c+part
		}
		if sum {
			return c, 0
		}
		return packed, 0
	})
}
