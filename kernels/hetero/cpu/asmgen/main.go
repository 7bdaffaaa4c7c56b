// Command asmgen writes package cpu's micro-kernels.
package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"warpstep/kernels/hetero/cpu/tile"
)

// precision is an element type and its instructions.
type precision struct {
	name                             string
	bytes                            int
	broadcast, multiply, multiplyAdd func(...operand.Op)
}

func main() {
	build.ConstraintExpr("!purego")
	for _, shape := range []tile.Shape{tile.AVX2, tile.AVX512} {
		kernel(shape, precision{"float32", 4, build.VBROADCASTSS, build.VMULPS, build.VFMADD231PS})
		kernel(shape, precision{"float64", 8, build.VBROADCASTSD, build.VMULPD, build.VFMADD231PD})
	}
	build.Generate()
}

type generator struct {
	tile.Shape
	precision
	sums [][tile.Vectors]reg.VecVirtual
}

func kernel(shape tile.Shape, p precision) {
	name := strings.ReplaceAll(p.name+shape.Name, "-", "")
	build.TEXT(name, build.NOSPLIT, fmt.Sprintf("func(depth int, a, b, c *%[1]s, stride int, alpha, beta %[1]s)", p.name))
	build.Doc(name + " is a microKernel's multiply.")
	build.Pragma("noescape")
	g := generator{shape, p, make([][tile.Vectors]reg.VecVirtual, shape.Rows)}

	build.Comment("Clear the sums, and start to fetch C.")
	g.eachVectorOfC(func(row, v int, at operand.Mem) {
		g.sums[row][v] = g.vector()
		build.VXORPS(g.sums[row][v], g.sums[row][v], g.sums[row][v])
		build.PREFETCHT1(at)
		if v == tile.Vectors-1 { // the row need not start a cache line
			build.PREFETCHT1(at.Offset(g.VectorBytes - 1))
		}
	})

	build.Comment("Add an outer product for each k.")
	depth, a, b := argument("depth"), argument("a"), argument("b")
	build.Label("step")
	g.outerProduct(operand.Mem{Base: a}, operand.Mem{Base: b})
	build.ADDQ(operand.U32(p.bytes), a)
	build.ADDQ(operand.U32(tile.Vectors*shape.VectorBytes), b)
	build.DECQ(depth)
	build.JNZ(operand.LabelRef("step"))

	build.Comment("C = alpha·sum + beta·C")
	alpha, beta := g.scalar("alpha"), g.scalar("beta")
	g.eachVectorOfC(func(row, v int, at operand.Mem) {
		sum := g.sums[row][v]
		p.multiply(alpha, sum, sum)
		p.multiplyAdd(at, beta, sum)
		build.VMOVUPS(sum, at)
	})
	build.VZEROUPPER()
	build.RET()
}

func (g generator) outerProduct(a, b operand.Mem) {
	var fromB [tile.Vectors]reg.VecVirtual
	for v := range fromB {
		fromB[v] = g.vector()
		build.VMOVUPS(b.Offset(v*g.VectorBytes), fromB[v])
		build.PREFETCHT0(b.Offset((v + 8*tile.Vectors) * g.VectorBytes))
	}
	for row, sums := range g.sums {
		fromA := g.vector()
		g.broadcast(a.Offset(row*tile.StrideA*g.bytes), fromA)
		for v, sum := range sums {
			g.multiplyAdd(fromB[v], fromA, sum)
		}
	}
}

func (g generator) eachVectorOfC(visit func(row, v int, at operand.Mem)) {
	c, stride := argument("c"), argument("stride")
	for row := range g.Rows {
		if row > 0 {
			build.LEAQ(operand.Mem{Base: c, Index: stride, Scale: uint8(g.bytes)}, c)
		}
		for v := range tile.Vectors {
			visit(row, v, operand.Mem{Base: c, Disp: v * g.VectorBytes})
		}
	}
}

func (g generator) vector() reg.VecVirtual {
	if g.Shape == tile.AVX512 {
		return build.ZMM()
	}
	return build.YMM()
}

// scalar is an argument in every lane.
func (g generator) scalar(name string) reg.VecVirtual {
	param, err := build.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	v := g.vector()
	g.broadcast(param.Addr, v)
	return v
}

func argument(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }
