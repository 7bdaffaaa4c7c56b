package pipeline

import (
	"runtime"

	"warpstep/kernels/hetero/host"
	"warpstep/kernels/internal/parallel"
	"warpstep/kernels/target"
	"warpstep/sim/device"
)

// GEMM is a product as Work. The old C never visits the device: the host adds
// beta·C as it puts each tile back.
type GEMM[T host.Real] struct {
	host.Product[T]
	Target *target.Target
}

// Size implements Work.
func (g GEMM[T]) Size() Extent { return Extent(g.Product.Size()) }

// Operations implements Work.
func (GEMM[T]) Operations() int { return 2 }

// PTX implements Work.
func (g GEMM[T]) PTX() string { return g.Target.PTX.Text }

// Bytes implements Work. The input is a block of A, and then one of B.
func (g GEMM[T]) Bytes(s Extent) (input, output int) {
	element := host.Element[T]().Bytes()
	return g.offsetOfB(s) + s.K*s.N*element, s.M * s.N * element
}

func (GEMM[T]) offsetOfB(s Extent) int { return Align(s.M * s.K * host.Element[T]().Bytes()) }

// Serialize implements Work.
func (g GEMM[T]) Serialize(s Slice, input []byte) {
	p := g.slice(s)
	pack := func(row, dense []T) { copy(dense, row) }
	eachRow(p.A, input, pack)
	eachRow(p.B, input[g.offsetOfB(s.Size):], pack)
}

// slice is the smaller product that a slice computes.
func (g GEMM[T]) slice(s Slice) host.Product[T] {
	p := g.Block(s.At.M, s.At.N, s.Size.M, s.Size.N)
	p.A, p.B = p.A.Block(0, s.At.K, s.Size.M, s.Size.K), p.B.Block(s.At.K, 0, s.Size.K, s.Size.N)
	return p
}

// Kernel implements Work.
func (g GEMM[T]) Kernel(d device.Device, s Slice, input, output device.Ptr) (device.Launch, error) {
	p := g.slice(s)
	if p.Beta = 1; s.First() {
		p.Beta = 0
	}
	return g.Target.Direct(d, p.On(g.Target.Signature, input, input+device.Ptr(g.offsetOfB(s.Size)), output))
}

// Deserialize implements Work.
func (g GEMM[T]) Deserialize(s Slice, output []byte) {
	beta := g.Beta
	eachRow(g.slice(s).C, output, func(row, sums []T) {
		if beta == 0 {
			copy(row, sums)
			return
		}
		for j, sum := range sums[:len(row)] {
			row[j] = sum + beta*row[j]
		}
	})
}

// eachRow pairs a block's rows with those of its dense copy. One core cannot
// copy as fast as the link, so it takes most of them, and leaves some to the host's other stage.
func eachRow[T host.Real](block host.Matrix[T], buffer []byte, visit func(row, dense []T)) {
	dense := host.Dense(host.Values[T](buffer), block.Rows, block.Columns)
	parallel.For(block.Rows, (3*runtime.GOMAXPROCS(0)+1)/4, func(from, to int) {
		for i := from; i < to; i++ {
			visit(block.Row(i), dense.Row(i))
		}
	})
}
