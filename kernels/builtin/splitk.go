package builtin

import (
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/arith"
	"warpstep/sim/device"
)

// The problem's own arguments.
const (
	argM, argN, argK  = target.Operand(gemm.M), target.Operand(gemm.N), target.Operand(gemm.K)
	argA, argB, argC  = target.Operand(gemm.A), target.Operand(gemm.B), target.Operand(gemm.C)
	argAlpha, argBeta = target.Operand(gemm.Alpha), target.Operand(gemm.Beta)
)

// splitK says where a multiply whose K is split so many ways puts its result,
// and what must be launched after it. With one split that is C, and nothing.
// Otherwise it is an M×N matrix of plain sums for each split, one below another,
// and the kernel of include/splitk.h.
func splitK(size gemm.Size, splits int) (result target.Arg, after []target.Launch) {
	if splits == 1 {
		return argC, nil
	}
	const threads = 128
	parts := target.Scratch{Name: "parts", Element: problem.Float, Rows: splits * size.M, Columns: size.N}
	return parts, []target.Launch{{
		Kernel: "reduce", Grid: line(arith.Ceil(size.M*size.N, threads)), Block: line(threads),
		Args: []target.Arg{argM, argN, target.Int(splits), argAlpha, parts, argBeta, argC},
	}}
}

func line(n int) device.Dim3 { return device.Dim3{X: n, Y: 1, Z: 1} }
