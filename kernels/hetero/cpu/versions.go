// Package cpu is the matrix multiply on the host, in versions that use the GPU kernels' ideas.
package cpu

import (
	"sync/atomic"

	"warpstep/kernels/hetero/host"
	"warpstep/kernels/internal/parallel"
	"warpstep/sim/arith"
)

// IJK computes one element of C at a time. It walks down a column of B, and so uses
// one element of each cache line that it fetches.
func IJK[T host.Real](p host.Product[T]) {
	scale(p.C, p.Beta)
	for i := range p.C.Rows {
		a, c := p.A.Row(i), p.C.Row(i)
		for j := range c {
			var sum T
			for k := range a {
				sum += a[k] * p.B.Data[k*p.B.Stride+j]
			}
			c[j] += p.Alpha * sum
		}
	}
}

// IKJ swaps the inner loops, so that it walks along rows. That is coalescing.
func IKJ[T host.Real](p host.Product[T]) {
	scale(p.C, p.Beta)
	for i := range p.C.Rows {
		for k, a := range p.A.Row(i) {
			addScaled(p.C.Row(i), p.Alpha*a, p.B.Row(k))
		}
	}
}

// Blocked uses a block of B for every row of A while the block is in the cache.
// That is tiling, with the cache for shared memory.
func Blocked[T host.Real](p host.Product[T]) { eachBlock(p, IKJ) }

// Vector keeps a tile of C in vector registers, as register-tiled does. It first
// copies the block of B, and a few rows of A, to where the micro-kernel reads them in order.
func Vector[T host.Real](p host.Product[T]) { vector(p, bestKernel[T]()) }

func vector[T host.Real](p host.Product[T], kernel microKernel[T]) {
	w := borrowWorkspace(kernel)
	defer w.release()
	eachBlock(p, func(p host.Product[T]) {
		w.packB(p.B)
		for i := 0; i < p.C.Rows; i += kernel.rows {
			w.packA(p.A.Block(i, 0, kernel.rows, blockDepth))
			for j := 0; j < p.C.Columns; j += kernel.columns {
				w.update(p.C.Block(i, j, kernel.rows, kernel.columns), j, p.A.Columns, p.Alpha, p.Beta)
			}
		}
	})
}

// Threads assigns tiles of C to the cores, as a GPU assigns blocks to SMs. No
// two share a tile, so they never wait for each other.
func Threads[T host.Real](p host.Product[T], threads int) {
	rows, columns := taskShape(p, threads)
	across := arith.Ceil(p.C.Columns, columns)
	tasks := across * arith.Ceil(p.C.Rows, rows)
	var taken atomic.Int64
	take := func() int { return int(taken.Add(1)) - 1 }
	parallel.For(tasks, threads, func(_, _ int) {
		for task := take(); task < tasks; task = take() {
			Vector(p.Block(task/across*rows, task%across*columns, rows, columns))
		}
	})
}

// eachBlock cuts the product into smaller ones, whose B fits in the L2 cache.
func eachBlock[T host.Real](p host.Product[T], multiply func(host.Product[T])) {
	width := blockWidth[T]()
	for j := 0; j < p.C.Columns; j += width {
		part := p.Block(0, j, p.C.Rows, width)
		for k := 0; k < p.A.Columns; k += blockDepth {
			part.A, part.B = p.A.Block(0, k, p.C.Rows, blockDepth), p.B.Block(k, j, blockDepth, width)
			multiply(part)
			part.Beta = 1 // the later blocks add to the first
		}
	}
}

func addScaled[T host.Real](c []T, a T, b []T) {
	for j := range b[:len(c)] {
		c[j] += a * b[j]
	}
}

func scale[T host.Real](c host.Matrix[T], beta T) {
	for i := 0; i < c.Rows && beta != 1; i++ {
		row := c.Row(i)
		if beta == 0 { // C may hold anything, even NaN
			clear(row)
			continue
		}
		for j := range row {
			row[j] *= beta
		}
	}
}
