package alu

import (
	"math"

	"warpstep/sim/ptx"
)

// The GPU interpolates these from tables that NVIDIA does not publish. We round
// the true value instead, which lies well within the error that PTX allows.
var approximateForms = []form{
	{"rcp|sqrt|rsqrt|sin|cos|lg2|ex2 approx {ftz} f32", approximate},
	{"div approx|full {ftz} f32", approximateQuotient},
	{"tanh approx f32|f16|f16x2|bf16|bf16x2", approximate},
	{"ex2 approx f16|f16x2", approximate},
	{"ex2 approx ftz bf16|bf16x2", approximate},
	{"rcp|rsqrt approx ftz f64", approximateUpperWord},
	{"rsqrt approx f64", func(s spelling) Op {
		return uniform(ptx.F64, 1, onDoubles(s, func(a, _, _ float64) float64 { return 1 / math.Sqrt(a) }, 1))
	}},
}

var functions = map[string]func(float64) float64{
	"rcp":   func(x float64) float64 { return 1 / x },
	"rsqrt": func(x float64) float64 { return 1 / math.Sqrt(x) },
	"sqrt":  math.Sqrt, "lg2": math.Log2, "ex2": math.Exp2, "tanh": math.Tanh,
	"sin": func(x float64) float64 { return math.Sin(reduceAngle(x)) },
	"cos": func(x float64) float64 { return math.Cos(reduceAngle(x)) },
}

// reduceAngle loses what the GPU loses, which counts revolutions in single precision.
func reduceAngle(x float64) float64 {
	turns := single.value(single.round(x*float64(float32(1/(2*math.Pi))), towardZero))
	return (turns - math.Trunc(turns)) * (2 * math.Pi)
}

func approximate(s spelling) Op {
	t, function := s.typeAt(0), functions[s.mnemonic]
	f := formatOf(t, s.has("ftz") || s.mnemonic == "sin")
	return elementwise(t, 1, func(a, _, _, _ uint64) (uint64, uint64) { return f.round(function(f.value(a)), nearest), 0 })
}

// approximateQuotient multiplies by a reciprocal. That of a huge divisor is
// flushed to zero, unless .full scales both operands first.
func approximateQuotient(s spelling) Op {
	f, full := formatOf(ptx.F32, s.has("ftz")), s.has("full")
	reciprocal := formatOf(ptx.F32, true)
	return uniform(ptx.F32, 2, func(a, b, _, _ uint64) (uint64, uint64) {
		x, y := f.value(a), f.value(b)
		switch size := math.Abs(y); {
		case size < 0x1p-126:
			x, y = x*0x1p24, y*0x1p24
		case size > 0x1p126 && full:
			x, y = x/4, y/4
		}
		return f.round(x*reciprocal.value(reciprocal.round(1/y, nearest)), nearest), 0
	})
}

// approximateUpperWord reads and writes only the upper 32 bits of a double.
// Compilers use it to start Newton's iteration.
func approximateUpperWord(s spelling) Op {
	function, upper := functions[s.mnemonic], newFormat(11, 20)
	upper.flush = true
	return uniform(ptx.F64, 1, func(a, _, _, _ uint64) (uint64, uint64) {
		return upper.round(function(math.Float64frombits(upper.flushed(a>>32)<<32)), nearest) << 32, 0
	})
}
