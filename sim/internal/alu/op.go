// Package alu says what each of PTX's arithmetic, logic, comparison and
// conversion instructions computes for one lane.
package alu

import (
	"slices"

	"warpstep/sim/ptx"
)

// Op is a decoded instruction.
type Op struct {
	Result  ptx.Type
	Sources []ptx.Type // of the operands after the destination

	// CarryIn passes the carry flag after the last source. CarryOut makes the
	// second result the new flag.
	CarryIn, CarryOut bool

	// Eval takes each source's bits, zero-extended from its type; a predicate is
	// 0 or 1. Bits of a result beyond its type's width are ignored. The second
	// result is for the q of a destination "p|q", or the carry.
	Eval func(a, b, c, d uint64) (result, second uint64)
}

type eval = func(a, b, c, d uint64) (result, second uint64)

func newOp(result ptx.Type, e eval, sources ...ptx.Type) Op {
	return Op{Result: result, Sources: sources, Eval: e}
}

// uniform is an instruction whose result and sources all have one type.
func uniform(t ptx.Type, sources int, e eval) Op {
	return newOp(t, e, slices.Repeat([]ptx.Type{t}, sources)...)
}

// pairwise applies a 16-bit operation to both halves of its operands.
func pairwise(e eval) eval {
	return func(a, b, c, _ uint64) (uint64, uint64) {
		low, _ := e(a&0xffff, b&0xffff, c&0xffff, 0)
		high, _ := e(a>>16, b>>16, c>>16, 0)
		return high<<16 | low&0xffff, 0
	}
}

// ones is a word whose low n bits are set, for any n.
func ones[N int | uint64](n N) uint64 { return 1<<n - 1 }
