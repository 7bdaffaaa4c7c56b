package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func multiplyPair() {
	function("multiplyPair", "func(to0, to1, from0, from1 *[32]uint32, rows, columns *float32, depth int)", "is MultiplyPair.")
	rowOfLane := build.GLOBL("rowOfLane", build.RODATA|build.NOPTR)
	for lane := range 32 {
		build.DATA(4*lane, operand.U32(lane/4))
	}
	var sums [2][]reg.VecVirtual
	for half, name := range []string{"from0", "from1"} {
		from := pointer(name)
		for i := range wordVectors {
			sums[half] = append(sums[half], load(from.Offset(i*vectorBytes)))
		}
	}
	var spreads [wordVectors]reg.VecVirtual
	for i := range spreads {
		spreads[i] = load(rowOfLane.Offset(i * vectorBytes))
	}
	rows, columns, depth := pointer("rows"), pointer("columns"), argument("depth")
	build.Label("term")
	ys := [2]reg.VecVirtual{build.YMM(), build.YMM()}
	for half, y := range ys {
		build.VBROADCASTF128(columns.Offset(16*half), y)
	}
	for i, spread := range spreads {
		x := build.YMM()
		build.VPERMPS(rows, spread, x)
		for half, y := range ys {
			product := build.YMM()
			build.VMULPS(x, y, product)
			build.VADDPS(product, sums[half][i], sums[half][i])
		}
	}
	build.ADDQ(operand.U8(vectorBytes), rows.Base)
	build.ADDQ(operand.U8(vectorBytes), columns.Base)
	build.DECQ(depth)
	build.JNZ(operand.LabelRef("term"))
	for half, name := range []string{"to0", "to1"} {
		(&machine{d: pointer(name)}).store(canonical(sums[half]))
	}
	finish(nil)
}

// widenHalves needs F16C, which every processor with AVX2 and FMA has.
func widenHalves() {
	function("widenHalves", "func(to *float32, halves *uint16, vectors int)", "is WidenHalves.")
	to, halves, vectors, v := pointer("to"), pointer("halves"), argument("vectors"), build.YMM()
	build.Label("vector")
	build.VCVTPH2PS(halves, v)
	build.VMOVDQU(v, to)
	build.ADDQ(operand.U8(vectorBytes/2), halves.Base)
	build.ADDQ(operand.U8(vectorBytes), to.Base)
	build.DECQ(vectors)
	build.JNZ(operand.LabelRef("vector"))
	finish(nil)
}
