package builtin

import (
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/arith"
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
