// Package alu says what each of PTX's arithmetic, logic, comparison and
// conversion instructions computes for one lane.
package alu

import (
	"fmt"
	"slices"
	"strings"
	"sync"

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

// form is a family of instructions. Its syntax is a row of slots, the first for
// the mnemonic: a slot takes one of its alternatives, or none if it is in braces.
// "add|sub {sat} s32" stands for four instructions.
type form struct {
	syntax string
	// build returns the zero Op for a combination that PTX forbids.
	build func(spelling) Op
}

// Runs of alternatives that many forms share.
const (
	signed    = "s16|s32|s64"
	unsigned  = "u16|u32|u64"
	integers  = signed + "|" + unsigned
	untyped   = "b16|b32|b64"
	roundings = "rn|rz|rm|rp"
)

type slot struct {
	choices  []string
	optional bool
}

// pattern is a form whose syntax has been read.
type pattern struct {
	mnemonics []string
	slots     []slot
	build     func(spelling) Op
}

var patterns = sync.OnceValue(func() []pattern {
	var all []pattern
	for _, f := range slices.Concat(integerForms, bitForms, videoForms, logicForms, compareForms, floatForms, approximateForms, convertForms, byteFloatForms) {
		words := strings.Fields(f.syntax)
		p := pattern{mnemonics: strings.Split(words[0], "|"), build: f.build}
		for _, word := range words[1:] {
			p.slots = append(p.slots, slot{strings.Split(strings.Trim(word, "{}"), "|"), word[0] == '{'})
		}
		all = append(all, p)
	}
	return all
})

// matches lets modifiers stand in any order, as the assembler does, except that
// the order of the types is their meaning.
func (p pattern) matches(modifiers []string) bool {
	left := slices.Clone(modifiers)
	for _, s := range p.slots {
		at := slices.IndexFunc(left, func(m string) bool { return slices.Contains(s.choices, m) })
		if at < 0 && s.optional {
			continue
		}
		if at < 0 || isType(left[at]) && slices.ContainsFunc(left[:at], isType) {
			return false
		}
		left = slices.Delete(left, at, at+1)
	}
	return len(left) == 0
}

// Decode finds the instruction that has the given number of operands after its
// destination. An error means that it is not supported.
func Decode(mnemonic string, modifiers []string, sources int) (Op, error) {
	s := spelling{mnemonic, modifiers}
	for _, p := range patterns() {
		if !slices.Contains(p.mnemonics, mnemonic) || !p.matches(modifiers) {
			continue
		}
		switch op := p.build(s); {
		case op.Eval == nil:
		case len(op.Sources) != sources:
			return Op{}, fmt.Errorf("%s is supported with %d source operands, not %d", s, len(op.Sources), sources)
		default:
			return op, nil
		}
	}
	return Op{}, fmt.Errorf("%s is not supported", s)
}

// All returns every instruction that Decode accepts, by its name: "add.rn.f32".
func All() map[string]Op {
	all := map[string]Op{}
	for _, p := range patterns() {
		for _, modifiers := range expand(p.slots) {
			for _, mnemonic := range p.mnemonics {
				s := spelling{mnemonic, modifiers}
				if op := p.build(s); op.Eval != nil {
					all[s.String()] = op
				}
			}
		}
	}
	return all
}

// expand lists every way to fill the slots.
func expand(slots []slot) [][]string {
	if len(slots) == 0 {
		return [][]string{nil}
	}
	var all [][]string
	for _, rest := range expand(slots[1:]) {
		if slots[0].optional {
			all = append(all, rest)
		}
		for _, choice := range slots[0].choices {
			all = append(all, append([]string{choice}, rest...))
		}
	}
	return all
}

// spelling is one instruction of a form.
type spelling struct {
	mnemonic  string
	modifiers []string
}

func (s spelling) String() string {
	return strings.Join(append([]string{s.mnemonic}, s.modifiers...), ".")
}

func (s spelling) has(modifier string) bool { return slices.Contains(s.modifiers, modifier) }

// packedTypes are types only to arithmetic: to everyone else they are bits.
var packedTypes = map[string]ptx.Type{"s16x2": ptx.B32, "u16x2": ptx.B32, "e4m3x2": ptx.B16, "e5m2x2": ptx.B16}

func typeNamed(modifier string) ptx.Type {
	if t, ok := packedTypes[modifier]; ok {
		return t
	}
	return ptx.TypeNamed(modifier)
}

func isType(modifier string) bool { return typeNamed(modifier) != ptx.NoType }

// typeAt is the spelling's first type, or its second.
func (s spelling) typeAt(index int) ptx.Type {
	types := slices.DeleteFunc(slices.Clone(s.modifiers), func(m string) bool { return !isType(m) })
	return typeNamed(types[index])
}

// pick looks the spelling's modifiers up in a table, of which at most one is a key.
func pick[T any](s spelling, table map[string]T) (value T, found bool) {
	for _, modifier := range s.modifiers {
		if value, found = table[modifier]; found {
			break
		}
	}
	return value, found
}
