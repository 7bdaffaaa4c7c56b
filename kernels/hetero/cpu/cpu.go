package cpu

import (
	_ "embed" // for Source
	"math"

	"warpstep/kernels/hetero/cpu/tile"
	"warpstep/kernels/hetero/host"
	"warpstep/sim/arith"
)

//go:generate go run ./asmgen -out kernel_amd64.s -stubs kernel_amd64.go -pkg cpu

// Source is the text of the versions.
//
//go:embed ladder.go
var Source string

// Version is one step from the naive loops to the fastest.
type Version[T host.Real] struct {
	Name string
	// Scalar marks those that do one multiply-add at a time.
	Scalar   bool
	Multiply func(host.Product[T])
}

// Versions lists them, slowest first. Only the last uses the threads.
func Versions[T host.Real](threads int) []Version[T] {
	return []Version[T]{
		{"i-j-k", true, IJK[T]},
		{"i-k-j", true, IKJ[T]},
		{"blocked", true, Blocked[T]},
		{"vector", false, Vector[T]},
		{"threads", false, func(p host.Product[T]) { Threads(p, threads) }},
	}
}

// Vectors names the instructions that the micro-kernel uses on this processor.
func Vectors() string { return bestKernel[float32]().name }

// A block of B takes half a megabyte.
const (
	blockDepth    = tile.Depth
	blockRowBytes = 2048
)

func blockWidth[T host.Real]() int { return blockRowBytes / host.Element[T]().Bytes() }

// taskShape is the tile of C that a thread takes at a time. Each task packs its
// own A and B, which pays only on a large tile. But with several tasks for each
// thread, a slow core holds up the others less.
func taskShape[T host.Real](p host.Product[T], threads int) (rows, columns int) {
	const largeTile, maxTasksPerThread, minMultiplyAdds = 512 * 512, 4, 1 << 21
	const packingRows, packingColumns = 40, 40 // packing costs about as much as so many more
	kernel, size := bestKernel[T](), p.Size()
	tasks := max(1, min(threads, int(size.MultiplyAdds()/minMultiplyAdds)))
	if tasks > 1 {
		tasks *= max(1, min(maxTasksPerThread, size.M*size.N/largeTile/tasks))
	}
	minCost := math.MaxInt
	for across := 1; across <= tasks; across++ {
		r, c := arith.RoundUp(arith.Ceil(size.M, tasks/across), kernel.rows), arith.RoundUp(arith.Ceil(size.N, across), kernel.columns)
		if cost := (r + packingRows) * (c + packingColumns*arith.Ceil(c, blockWidth[T]())); cost < minCost {
			rows, columns, minCost = r, c, cost
		}
	}
	return rows, columns
}
