// Package panels runs the capstone's exchange of panels at a small size, for the
// picture of who owns and sends each block.
package panels

import (
	"fmt"
	"slices"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/program/mpi"
)

// Exchange is a product that ranks on a grid computed in FP64, and that was right.
type Exchange struct {
	Size   gemm.Size
	Grid   mpi.Grid
	Origin string  // the label to show with it
	Owned  []Block // each rank's blocks of A, B and C
	// In each step a panel of A goes along each row of the grid, and one of B down each column.
	Steps     int
	Transfers []Transfer // by step, then A before B, then by sender and receiver
}

// Block is a part of a matrix, and the rank that holds it from the start.
type Block struct {
	Matrix problem.Role
	Owner  int
	mpi.Block
}

// Transfer is a message that was sent.
type Transfer struct {
	Step            int
	Panel           Block
	From, To, Bytes int
}

// step is a stretch of K within which neither A's owners nor B's change.
type step struct {
	k, depth    int
	column, row int // of the grid: the owners of A's panels, and of B's
}

// newExchange has all but the Origin and the Transfers.
func newExchange(size gemm.Size, ranks int) (*Exchange, []step, error) {
	if ranks < 1 || ranks > mpi.MaxRanks {
		return nil, nil, fmt.Errorf("the ranks must number from 1 to %d", mpi.MaxRanks)
	}
	g := mpi.GridOf(ranks)
	if min(size.M, size.N, size.K) < g.Rows {
		return nil, nil, fmt.Errorf("%v is too small for each of %d ranks to own a block", size, ranks)
	}
	var steps []step
	for s := (step{}); s.k < size.K; s.k += s.depth {
		for mpi.Cut(size.K, g.Columns, s.column+1) <= s.k {
			s.column++
		}
		for mpi.Cut(size.K, g.Rows, s.row+1) <= s.k {
			s.row++
		}
		s.depth = min(mpi.Cut(size.K, g.Columns, s.column+1), mpi.Cut(size.K, g.Rows, s.row+1)) - s.k
		steps = append(steps, s)
	}
	e := &Exchange{Size: size, Grid: g, Steps: len(steps)}
	for rank := range ranks {
		for _, matrix := range gemm.Matrices {
			rows, columns := size.Shape(matrix)
			e.Owned = append(e.Owned, Block{matrix, rank, g.Block(rank, rows, columns)})
		}
	}
	return e, steps, nil
}

// The ways that panels go, which index them.
const (
	alongRow = iota
	downColumn
)

// panels are those of A and of B that a rank needs in a step.
func (e *Exchange) panels(s step, rank int) [2]Block {
	row, column := e.Grid.Place(rank)
	c := e.Grid.Block(rank, e.Size.M, e.Size.N)
	return [2]Block{
		{gemm.A, e.Grid.Rank(row, s.column), mpi.Block{Row: c.Row, Column: s.k, Rows: c.Rows, Columns: s.depth}},
		{gemm.B, e.Grid.Rank(s.row, column), mpi.Block{Row: s.k, Column: c.Column, Rows: s.depth, Columns: c.Columns}},
	}
}

// Of is the exchange in which each rank sent these messages, in this order.
func Of(size problem.Size, origin string, sent [][]launch.Message) (*Exchange, error) {
	e, steps, err := newExchange(gemm.SizeOf(size), len(sent))
	if err != nil {
		return nil, err
	}
	e.Origin = origin
	return e, e.record(steps, slices.Clone(sent))
}

// record says which panel each message held.
func (e *Exchange) record(steps []step, sent [][]launch.Message) error {
	for number, s := range steps {
		for matrix := range 2 {
			for from := range sent {
				for to := range sent {
					panel := e.panels(s, to)[matrix]
					if panel.Owner != from || to == from {
						continue
					}
					if len(sent[from]) == 0 || sent[from][0].To != to {
						return fmt.Errorf("in step %d, rank %d sent no panel to rank %d", number, from, to)
					}
					e.Transfers, sent[from] = append(e.Transfers, Transfer{number, panel, from, to, sent[from][0].Bytes}), sent[from][1:]
				}
			}
		}
	}
	return nil
}
