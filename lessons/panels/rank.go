package panels

import (
	"errors"

	"warpstep/kernels/hetero/hybrid"
)

// devicePercent is the GPU's share of a block's columns.
const devicePercent = 75

// multiply computes one rank's block of C. Every rank runs this same loop.
func (w *world) multiply(rank int, node *hybrid.Node[float64]) error {
	c := w.Grid.Block(rank, w.Size.M, w.Size.N)
	p := w.whole.Block(c.Row, c.Column, c.Rows, c.Columns)

	for _, step := range w.steps { // along K
		// A's panel comes along this rank's row, and B's down its column.
		a, errA := w.broadcast(step, rank, alongRow, w.whole.A)
		b, errB := w.broadcast(step, rank, downColumn, w.whole.B)
		if err := errors.Join(errA, errB); err != nil {
			return err
		}

		// The node's GPU and CPU share the panels' product.
		p.A, p.B = a, b
		if _, err := node.Multiply(p, c.Columns*devicePercent/100); err != nil {
			return err
		}
		p.Beta = 1 // later steps add to C
	}
	return nil
}
