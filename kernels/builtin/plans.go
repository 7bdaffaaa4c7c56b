package builtin

import (
	"slices"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/arith"
	"warpstep/sim/card"
	"warpstep/sim/device"
)

// DynamicTile is the side of the tile that dynamic-tile uses on a device: the
// largest for which a block can have a thread for each element, and two tiles
// of shared memory.
func DynamicTile(p device.Properties) int {
	fits := func(tile int) bool {
		return tile*tile <= p.MaxThreadsPerBlock && tilePairBytes(tile) <= p.SharedBytesPerBlock
	}
	tile := 1
	for fits(tile + 1) {
		tile++
	}
	return tile
}

// DynamicTileLaunch is dynamic-tile's launch for any tile, legal or not.
func DynamicTileLaunch(size gemm.Size, tile int) target.Launch {
	return target.Launch{
		Kernel:      Entry,
		Grid:        device.Dim3{X: arith.Ceil(size.N, tile), Y: arith.Ceil(size.M, tile), Z: 1},
		Block:       device.Dim3{X: tile, Y: tile, Z: 1},
		SharedBytes: tilePairBytes(tile),
	}
}

func tilePairBytes(tile int) int { return 2 * tile * tile * problem.Float.Bytes() }

func planDynamicTile(size problem.Size, p device.Properties) ([]target.Launch, error) {
	return []target.Launch{DynamicTileLaunch(gemm.SizeOf(size), DynamicTile(p))}, nil
}

func planUnfusedAttention(size problem.Size, _ device.Properties) ([]target.Launch, error) {
	const q, k, v, out target.Operand = "q", "k", "v", "out"
	heads, n, d := size.At(0), size.At(1), size.At(2)
	scores, tile := target.Scratch{Name: "scores", Element: problem.Float, Rows: heads * n, Columns: n, Planes: heads}, device.Dim3{X: 32, Y: 8, Z: 1}
	covering := func(columns, rows int) device.Dim3 {
		return device.Dim3{X: arith.Ceil(columns, tile.X), Y: arith.Ceil(rows, tile.Y), Z: heads}
	}
	return []target.Launch{
		{Kernel: "score", Grid: covering(n, n), Block: tile, Args: []target.Arg{q, k, scores, target.Int(n), target.Int(d)}},
		{Kernel: "softmax", Grid: covering(n, 1), Block: line(tile.X), Args: []target.Arg{scores, target.Int(n)}},
		{Kernel: "weigh", Grid: covering(d, n), Block: tile, Args: []target.Arg{scores, v, out, target.Int(n), target.Int(d)}},
	}, nil
}

// The matrix multiply's own arguments.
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

// h100Winners are what "warpstep tune --embedded" chose on an H100.
var h100Winners = map[string]map[gemm.Size]string{
	"pipelined": {
		gemm.Cube(512):              "32x64x32",
		gemm.Cube(1024):             "64x256x16/4",
		gemm.Cube(2048):             "64x256x16",
		gemm.Cube(4096):             "64x256x16",
		gemm.Cube(8192):             "64x128x16",
		{M: 4095, N: 4097, K: 4093}: "128x128x16",
		{M: 8192, N: 128, K: 8192}:  "128x128x16/4",
		{M: 128, N: 128, K: 65536}:  "64x128x16/196",
		{M: 4096, N: 4096, K: 128}:  "64x128x16",
	},
	"mma": {
		gemm.Cube(512):  "64x64x64",
		gemm.Cube(1024): "128x64x64",
		gemm.Cube(2048): "128x128x64",
	},
}

// winnersFirst puts what was measured on an H100 before what is only estimated.
func winnersFirst(kernel string, ranked func(gemm.Size, device.Properties) []target.Variant) target.Variants {
	return func(generic problem.Size, p device.Properties) []target.Variant {
		size := gemm.SizeOf(generic)
		variants, h100 := ranked(size, p), card.H100().Properties
		i := slices.IndexFunc(variants, func(v target.Variant) bool { return v.Name == h100Winners[kernel][size] })
		if i < 0 || p.Major != h100.Major || p.SMs != h100.SMs {
			return variants
		}
		return slices.Concat(variants[i:i+1], variants[:i], variants[i+1:])
	}
}
