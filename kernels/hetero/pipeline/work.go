// Package pipeline runs a loop nest that is too large for a device. It cuts the
// nest into slices, and passes each through five stages that work at the same time.
package pipeline

import (
	"warpstep/sim/arith"
	"warpstep/sim/device"
)

// Work is three nested loops. Those over M and N give independent results, and
// the one over K sums into them. The slices that share results are a tile, whose
// output stays on the device until its last slice is done.
type Work interface {
	Size() Extent
	// Operations is the floating-point work in one pass through the inner loop.
	Operations() int
	// Bytes is the size of the input and the output of such a slice.
	Bytes(slice Extent) (input, output int)
	PTX() string

	// Serialize gathers a slice's input into one buffer.
	Serialize(s Slice, input []byte)
	// Kernel is the launch that adds a slice to its tile's output. For the first
	// slice, it must set the output without reading it.
	Kernel(d device.Device, s Slice, input, output device.Ptr) (device.Launch, error)
	// Deserialize puts the output of the slice's tile where it belongs. It runs
	// beside Serialize, and beside itself for other tiles.
	Deserialize(s Slice, output []byte)
}

// Extent is a number of iterations of each of the three loops.
type Extent struct{ M, N, K int }

// Iterations is that of the innermost loop, in all.
func (e Extent) Iterations() int64 { return int64(e.M) * int64(e.N) * int64(e.K) }

// Slice is a box within the loop nest.
type Slice struct {
	Number   int
	At, Size Extent // where each loop starts, and how far it goes
}

// First reports whether the slice starts its tile.
func (s Slice) First() bool { return s.At.K == 0 }

// Alignment is that of each buffer on the device.
const Alignment = 256

// Align rounds a size up to a multiple of Alignment.
func Align(bytes int) int { return arith.RoundUp(bytes, Alignment) }
