// Package tensor describes the Tensor Core instructions: which lane holds which
// element of a matrix, and what a multiplication of such fragments gives.
//
// PTX specifies the layouts of mma and leaves those of WMMA open. Here they are
// the ones that an H100 uses.
package tensor

import "warpstep/sim/ptx"

// Role is a matrix's place in D = A·B + C.
type Role uint8

// The roles. C and D are accumulators.
const (
	A Role = iota
	B
	Accumulator
)

func (r Role) String() string { return [...]string{"A", "B", "accumulator"}[r] }

// Shape is the size of one multiplication: M×K by K×N.
type Shape struct{ M, N, K int }

// Fragment is a matrix spread over the registers of a warp.
//
// Every layout is built from one tile, in which each four lanes share a line of
// the matrix, and each lane holds a short run of that line. A line is a row,
// or a column if the fragment is Transposed.
type Fragment struct {
	Role          Role
	Type          ptx.Type
	Rows, Columns int
	Registers     int // in each lane
	Transposed    bool
	Run           int // neighbouring elements that a lane holds

	stack int // tiles taken across lines before moving along them
}

const (
	lanes        = 32
	lanesPerLine = 4
	linesPerTile = lanes / lanesPerLine
)

// MMA is the layout of an operand of mma.sync.
func MMA(role Role, shape Shape, t ptx.Type) Fragment {
	f := Fragment{Role: role, Type: t, stack: min(2, shape.M/linesPerTile)}
	f.Run = f.PerRegister()
	switch role {
	case A:
		f.Rows, f.Columns = shape.M, shape.K
	case B:
		f.Rows, f.Columns, f.Transposed, f.stack = shape.K, shape.N, true, 1
	case Accumulator:
		f.Rows, f.Columns, f.Run = shape.M, shape.N, 2
	}
	f.Registers = f.Distinct() / f.PerRegister()
	return f
}

// WMMA is the layout of a wmma::fragment.
func WMMA(role Role, shape Shape, t ptx.Type) Fragment {
	f := MMA(role, shape, t)
	if shape.N > shape.M && role != A {
		// The hardware multiplies the transposes, to put the long side first.
		f.Transposed, f.stack = true, 2
	}
	if t == ptx.F16 && role != Accumulator {
		f.Registers = 8 // as the first Tensor Cores needed; the unused ones repeat
	}
	return f
}

// PerRegister is the number of elements packed into a register.
func (f Fragment) PerRegister() int { return max(1, 4/f.Type.Bytes()) }

// Distinct is the number of different elements that a lane holds.
func (f Fragment) Distinct() int { return f.Rows * f.Columns / lanes }

// At places a lane's element in the matrix. Elements are counted through the
// registers, from the low bits up, as in wmma::fragment::x.
func (f Fragment) At(lane, element int) (row, column int) {
	length := f.Columns
	if f.Transposed {
		length = f.Rows
	}
	tileLength := lanesPerLine * f.Run
	tile, tilesAlong := element%f.Distinct()/f.Run, length/tileLength
	line := (tile/f.stack/tilesAlong*f.stack+tile%f.stack)*linesPerTile + lane/lanesPerLine
	along := tile/f.stack%tilesAlong*tileLength + lane%lanesPerLine*f.Run + element%f.Run
	if f.Transposed {
		return along, line
	}
	return line, along
}
