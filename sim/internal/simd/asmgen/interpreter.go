package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"warpstep/sim/internal/simd/code"
)

// stepBytes is the size of simd.step: a code and four offsets.
const stepBytes = 20

// machine is the state of the interpreter's loop.
type machine struct {
	step       operand.Mem
	left       reg.Register
	d, a, b, c operand.Mem

	factor, sum [wordVectors]reg.VecVirtual // A and D of the last FP32 multiply-add
}

func interpreter() {
	function("run", "func(file *uint64, steps *uint32, count int) int", "is Program.Run.")
	file := argument("file")
	m := machine{step: pointer("steps"), left: argument("count")}

	for i := range wordVectors {
		m.factor[i], m.sum[i] = build.YMM(), build.YMM()
	}
	m.forget()

	build.Label("next")
	for i, register := range []*operand.Mem{&m.d, &m.a, &m.b, &m.c} {
		offset := build.GP64()
		build.MOVL(m.step.Offset(4+4*i), offset.As32())
		build.ADDQ(file, offset)
		*register = operand.Mem{Base: offset}
	}
	operation := build.GP32()
	build.MOVL(m.step, operation)
	// The multiply-adds are most of the work, so they skip most of the search.
	build.CMPL(operation, operand.U8(code.FusedF32Chained))
	build.JA(operand.LabelRef("search"))
	m.dispatch(operation, code.FusedF32, code.FusedF32Chained+1)
	build.Label("search")
	m.dispatch(operation, code.FusedF32Chained+1, code.Count)

	build.Label("done")
	did := argument("count")
	build.SUBQ(m.left, did)
	finish(did)
}

// forget emits nothing, but tells avo that the multiply-add's registers have no
// value worth keeping, so that other operations may use them.
func (m *machine) forget() {
	var outputs []operand.Op
	for i := range wordVectors {
		outputs = append(outputs, m.factor[i], m.sum[i])
	}
	build.Instruction(&ir.Instruction{Opcode: "NOP", Outputs: outputs})
}

// dispatch emits a binary search over the codes from first up to end, with each
// operation at its leaf. Go's assembler has no tables of labels.
func (m *machine) dispatch(operation reg.Register, first, end code.Code) {
	if end-first == 1 {
		operations[first](m)
		if first > code.FusedF32Chained {
			m.forget()
		}
		build.ADDQ(operand.U8(stepBytes), m.step.Base)
		build.DECQ(m.left)
		build.JNZ(operand.LabelRef("next"))
		build.JMP(operand.LabelRef("done"))
		return
	}
	middle := (first + end) / 2
	upper := fmt.Sprintf("from%d", middle)
	build.CMPL(operation, operand.U8(middle))
	build.JAE(operand.LabelRef(upper))
	m.dispatch(operation, first, middle)
	build.Label(upper)
	m.dispatch(operation, middle, end)
}

// vector computes the i-th 32 bytes of a result.
type vector func(m *machine, i int) reg.VecVirtual

// compute gives all the vectors of a result, to be looked at before any is stored.
func (m *machine) compute(count int, each vector) []reg.VecVirtual {
	results := make([]reg.VecVirtual, count)
	for i := range results {
		results[i] = each(m, i)
	}
	return results
}

func (m *machine) store(results []reg.VecVirtual) {
	for i, v := range results {
		build.VMOVDQU(v, m.d.Offset(i*vectorBytes))
	}
}

func words(each vector) func(*machine) {
	return func(m *machine) { m.store(m.compute(wordVectors, each)) }
}

func longs(each vector) func(*machine) {
	return func(m *machine) {
		for i := range longVectors {
			build.VMOVDQU(each(m, i), m.d.Offset(i*vectorBytes))
		}
	}
}

// anyNaN clears the zero flag if a result is a NaN.
func anyNaN(results []reg.VecVirtual, compare func(...operand.Op)) {
	found := build.YMM()
	compare(unordered, results[0], results[1], found)
	for i := 2; i < len(results); i += 2 {
		more := build.YMM()
		compare(unordered, results[i], results[i+1], more)
		build.VORPS(more, found, found)
	}
	build.VTESTPS(found, found)
}

func singles(each vector) func(*machine) {
	return func(m *machine) { m.store(canonical(m.compute(wordVectors, each))) }
}

var labels int

// canonical gives every NaN the one form that the GPU does: all bits but the sign.
func canonical(results []reg.VecVirtual) []reg.VecVirtual {
	labels++
	clean := fmt.Sprintf("clean%d", labels)
	anyNaN(results, build.VCMPPS)
	build.JZ(operand.LabelRef(clean))
	for _, v := range results {
		makeCanonical(v)
	}
	build.Label(clean)
	return results
}

func makeCanonical(v reg.VecVirtual) {
	isNaN, form := build.YMM(), build.YMM()
	build.VCMPPS(unordered, v, v, isNaN)
	build.VPSRLD(operand.U8(1), isNaN, form)
	build.VBLENDVPS(isNaN, form, v, v)
}

// doubles leaves a NaN, whose payload follows the GPU's own rules, to the caller.
func doubles(each vector) func(*machine) {
	return func(m *machine) {
		results := m.compute(longVectors, each)
		anyNaN(results, build.VCMPPD)
		build.JNZ(operand.LabelRef("done"))
		m.store(results)
	}
}
