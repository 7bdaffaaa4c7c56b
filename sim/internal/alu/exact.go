package alu

import (
	"cmp"
	"math"

	"warpstep/sim/arith"
)

// Go computes to nearest only, and has no single-precision fused multiply-add.
// This file recovers from such results what is needed to round once, in any
// direction. Go may fuse x*y+z, so a product that is added to is either exact or
// wrapped in a conversion, which forbids that.

// FMA32 is a×b+c rounded once to nearest, with the GPU's NaN.
func FMA32(a, b, c float32) float32 { return sum32(float64(a)*float64(b), float64(c), carefulSum32) }

// sum32 takes its slow path as a parameter, so that it is cheap enough to inline.
func sum32(x, y float64, careful func(x, y float64) float32) float32 {
	// Rounding twice goes wrong only from a float64 that lies halfway between two
	// float32s. Such a sum is no float32, and nor is a NaN; its low 28 bits are zero.
	if sum := x + y; math.Float64bits(sum)<<36 != 0 || float64(float32(sum)) == sum {
		return float32(sum)
	}
	return careful(x, y)
}

func carefulSum32(x, y float64) float32 { return float32Of(bitsOf32(float32(sumToOdd(x, y)))) }

// twoSum returns x+y, and what rounding took from it.
func twoSum(x, y float64) (sum, lost float64) {
	sum = x + y
	part := sum - x
	return sum, (x - (sum - part)) + (y - part)
}

// sumToOdd is x+y, or if that is inexact the neighbour whose last bit is set.
// It rounds to any narrower format as the exact sum would.
func sumToOdd(x, y float64) float64 {
	sum, lost := twoSum(x, y)
	if lost < 0 || lost > 0 {
		return math.Float64frombits((math.Float64bits(sum) - arith.Bit(lost < 0 != (sum < 0))) | 1)
	}
	return sum
}

// narrowFMA is a×b+c for operands narrower than a float64, ready to be rounded.
func narrowFMA(a, b, c float64, mode rounding) float64 {
	if mode == down { // where a sum that cancels is −0
		return -sumToOdd(-a*b, -c)
	}
	return sumToOdd(a*b, c)
}

// excess has the sign of a×b+c−near, where near is that sum rounded or c is zero.
// All four are finite.
func excess(a, b, c, near float64) float64 {
	if a == 0 || b == 0 {
		return c - near
	}
	// Scale the product to about 1, so that nothing underflows. A term that is
	// then far from 1 counts only by its sign.
	a, aScale := math.Frexp(a)
	b, bScale := math.Frexp(b)
	if c == near {
		return a * b
	}
	scaled := func(x float64) float64 {
		x, scale := math.Frexp(x)
		return math.Ldexp(x, min(max(scale-aScale-bScale, -300), 300))
	}
	product := float64(a * b)
	terms := [...]float64{math.FMA(a, b, -product), product, scaled(c), -scaled(near)}
	// Make the terms rise without overlapping: the last that is not zero then decides.
	for i := 2; i < len(terms); i++ {
		for j := range i {
			terms[i], terms[j] = twoSum(terms[i], terms[j])
		}
	}
	return cmp.Or(terms[3], terms[2], terms[1], terms[0])
}

// redirect turns a result rounded to nearest into one rounded another way, given
// the sign of the exact result's excess over it.
func redirect(near, excess float64, mode rounding) float64 {
	switch {
	case excess > 0 && (mode == up || mode == towardZero && near < 0):
		return math.Nextafter(near, math.Inf(1))
	case excess < 0 && (mode == down || mode == towardZero && near > 0):
		return math.Nextafter(near, math.Inf(-1))
	}
	return near
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func doubleFMA(a, b, c float64, mode rounding) float64 {
	near := math.FMA(a, b, c)
	switch {
	case mode == nearest || !finite(a) || !finite(b) || !finite(c):
		return near
	case mode == down:
		return -doubleFMA(-a, b, -c, up)
	case !finite(near):
		return redirect(near, -near, mode)
	}
	return redirect(near, excess(a, b, c, near), mode)
}

func doubleQuotient(a, b float64, mode rounding) float64 {
	near := a / b
	switch {
	case mode == nearest || !finite(a) || !finite(b) || b == 0:
		return near
	case !finite(near):
		return redirect(near, -near, mode)
	}
	return redirect(near, excess(near, b, 0, a)*math.Copysign(1, -b), mode)
}

func doubleRoot(a float64, mode rounding) float64 {
	near := math.Sqrt(a)
	if mode == nearest || !finite(near) {
		return near
	}
	return redirect(near, -excess(near, near, 0, a), mode)
}
