package cpu

import (
	_ "embed" // for Source
	"math"
	"sync"
	"unsafe"

	"warpstep/kernels/hetero/cpu/tile"
	"warpstep/kernels/hetero/host"
	"warpstep/sim/arith"
)

//go:generate go run ./asmgen -out kernel_amd64.s -stubs kernel_amd64.go -pkg cpu

// Source is the text of the versions.
//
//go:embed versions.go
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

// multiply sets a whole tile of C, whose rows are stride apart, to alpha·A·B + beta·C.
// The rows of A are tile.StrideA apart, and those of B lie back to back.
type multiply[T host.Real] func(depth int, a, b, c *T, stride int, alpha, beta T)

// microKernel keeps a tile of C in registers.
type microKernel[T host.Real] struct {
	name          string
	rows, columns int
	multiply      multiply[T]
}

// microKernels lists those that this processor runs, the fastest first.
func microKernels[T host.Real]() []microKernel[T] {
	return append(assembled[T](), microKernel[T]{"portable", 2, 4, portable[T]})
}

func bestKernel[T host.Real]() microKernel[T] { return microKernels[T]()[0] }

// portable has a 2×4 tile, which fits the scalar registers of any processor.
func portable[T host.Real](depth int, a, b, c *T, stride int, alpha, beta T) {
	as, bs, cs := unsafe.Slice(a, 2*tile.StrideA), unsafe.Slice(b, 4*depth), unsafe.Slice(c, stride+4)
	upper, lower := as[:depth], as[tile.StrideA:][:depth]
	var s00, s01, s02, s03, s10, s11, s12, s13 T
	for k, a0 := range upper {
		a1, row := lower[k], (*[4]T)(bs[4*k:4*k+4])
		s00, s10 = s00+a0*row[0], s10+a1*row[0]
		s01, s11 = s01+a0*row[1], s11+a1*row[1]
		s02, s12 = s02+a0*row[2], s12+a1*row[2]
		s03, s13 = s03+a0*row[3], s13+a1*row[3]
	}
	for i, sum := range [...]T{s00, s01, s02, s03, s10, s11, s12, s13} {
		at := &cs[i/4*stride+i%4]
		*at = alpha*sum + beta**at
	}
}

// workspace is one thread's packed copies, and a spare tile for the edges of C.
type workspace[T host.Real] struct {
	microKernel[T]
	memory      *workMemory
	a, b, spare []T
}

// workMemory is so large that Go starts it on a page, which aligns B for vectors.
type workMemory [blockDepth*blockRowBytes + 32<<10]byte

var workMemories = sync.Pool{New: func() any { return new(workMemory) }}

func borrowWorkspace[T host.Real](kernel microKernel[T]) workspace[T] {
	memory := workMemories.Get().(*workMemory)
	values := host.Values[T](memory[:])
	b, rest := values[:blockDepth*blockWidth[T]()], values[blockDepth*blockWidth[T]():]
	return workspace[T]{kernel, memory, rest[:kernel.rows*tile.StrideA], b, rest[kernel.rows*tile.StrideA:]}
}

func (w *workspace[T]) release() { workMemories.Put(w.memory) }

// packB cuts a block into panels as wide as the tile. Past an edge they hold
// zeros, since leftovers might be subnormal, and slow.
func (w *workspace[T]) packB(b host.Matrix[T]) {
	for k := range b.Rows {
		row := b.Row(k)
		for j := 0; j < len(row); j += w.columns {
			panel := w.b[j*b.Rows+k*w.columns:][:w.columns]
			clear(panel[copy(panel, row[j:]):])
		}
	}
}

func (w *workspace[T]) packA(a host.Matrix[T]) {
	for i := range a.Rows {
		copy(w.a[i*tile.StrideA:], a.Row(i))
	}
	clear(w.a[a.Rows*tile.StrideA:])
}

// update multiplies the packed rows of A by the panel of B that starts at a column.
func (w *workspace[T]) update(c host.Matrix[T], column, depth int, alpha, beta T) {
	a, b := &w.a[0], &w.b[column*depth]
	if c.Rows == w.rows && c.Columns == w.columns && beta != 0 {
		w.multiply(depth, a, b, &c.Data[0], c.Stride, alpha, beta)
		return
	}
	// The micro-kernel reads and writes a whole tile, so it gets the spare one.
	spare := host.Dense(w.spare, w.rows, w.columns)
	clear(spare.Data)
	for i := 0; i < c.Rows && beta != 0; i++ {
		copy(spare.Row(i), c.Row(i))
	}
	w.multiply(depth, a, b, &spare.Data[0], spare.Stride, alpha, beta)
	for i := range c.Rows {
		copy(c.Row(i), spare.Row(i))
	}
}
