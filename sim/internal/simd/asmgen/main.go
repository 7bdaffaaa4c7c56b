// Command asmgen writes package simd's AVX2 assembly.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	vectorBytes = 32
	wordVectors = 4 // in a register of 32-bit lanes
	longVectors = 8
)

func main() {
	build.ConstraintExpr("!purego")
	interpreter()
	sameOffsets(4)
	sameOffsets(8)
	for size := 1; size <= 8; size *= 2 {
		gatherWindows(size)
	}
	gatherQuads()
	multiplyPair()
	widenHalves()
	build.Generate()
}

func function(name, signature, doc string) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Doc(name + " " + doc)
	build.Pragma("noescape")
}

func argument(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

func pointer(name string) operand.Mem { return operand.Mem{Base: argument(name)} }

func load(from operand.Mem) reg.VecVirtual {
	v := build.YMM()
	build.VMOVDQU(from, v)
	return v
}

// gatherSigns builds a lane mask from the sign bits of successive vectors.
func gatherSigns(vectors int, vector func(i int) reg.VecVirtual) reg.GPVirtual {
	signs := map[int]func(operand.Op, operand.Op){wordVectors: build.VMOVMSKPS, longVectors: build.VMOVMSKPD}[vectors]
	mask := build.GP32()
	signs(vector(0), mask)
	for i := 1; i < vectors; i++ {
		part := build.GP32()
		signs(vector(i), part)
		build.SHLL(operand.U8(i*32/vectors), part)
		build.ORL(part, mask)
	}
	return mask
}

func finish(result reg.Register) {
	if result != nil {
		build.Store(result, build.ReturnIndex(0))
	}
	build.VZEROUPPER()
	build.RET()
}
