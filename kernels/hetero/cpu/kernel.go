package cpu

import (
	"sync"
	"unsafe"

	"warpstep/kernels/hetero/cpu/tile"
	"warpstep/kernels/hetero/host"
)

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
