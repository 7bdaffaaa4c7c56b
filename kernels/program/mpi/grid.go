package mpi

// Grid lays ranks out in rows, as MPI_Cart_create does. Every matrix is cut into
// as many blocks, and each rank owns the one at its place.
type Grid struct{ Rows, Columns int }

// GridOf is the grid that MPI_Dims_create chooses: near a square, and no wider than tall.
func GridOf(ranks int) Grid {
	columns := 1
	for c := 2; c*c <= ranks; c++ {
		if ranks%c == 0 {
			columns = c
		}
	}
	return Grid{ranks / columns, columns}
}

// Place is a rank's row and column.
func (g Grid) Place(rank int) (row, column int) { return rank / g.Columns, rank % g.Columns }

// Rank is the inverse of Place.
func (g Grid) Rank(row, column int) int { return row*g.Columns + column }

// Block is a rectangle within a matrix.
type Block struct{ Row, Column, Rows, Columns int }

// Block is a rank's part of a matrix with these sides.
func (g Grid) Block(rank, rows, columns int) Block {
	row, column := g.Place(rank)
	top, left := Cut(rows, g.Rows, row), Cut(columns, g.Columns, column)
	return Block{top, left, Cut(rows, g.Rows, row+1) - top, Cut(columns, g.Columns, column+1) - left}
}

// Cut is where a piece starts, when n things are cut into nearly equal pieces.
func Cut(n, pieces, piece int) int { return n * piece / pieces }
