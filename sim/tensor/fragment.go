// Package tensor describes the Tensor Core instructions: which lane holds which
// element of a matrix, and what a multiplication of such fragments gives.
//
// PTX specifies the layouts of mma and leaves those of WMMA open. Here they are
// the ones that an H100 uses.
package tensor

import (
	"errors"
	"fmt"
	"slices"

	"warpstep/sim/ptx"
)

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

// ErrUnknown is returned for a shape, type or modifier that is not modelled.
var ErrUnknown = errors.New("this form of the instruction is not supported")

// Transfer is a wmma.load or wmma.store.
type Transfer struct {
	Fragment
	Store       bool
	ColumnMajor bool
}

// Extent is the matrix as it lies in memory: so many lines, each of so many
// neighbouring elements. The length is also the default stride.
func (t Transfer) Extent() (lines, length int) {
	if t.ColumnMajor {
		return t.Columns, t.Rows
	}
	return t.Rows, t.Columns
}

// InMemory places a lane's element within Extent.
func (t Transfer) InMemory(lane, element int) (line, along int) {
	row, column := t.At(lane, element)
	if t.ColumnMajor {
		return column, row
	}
	return row, column
}

// TransferOf decodes a wmma.load or wmma.store.
func TransferOf(in *ptx.Instruction) (Transfer, error) {
	role, t, shape := Accumulator, in.Type(), shapeOf(in)
	known := slices.Contains([]ptx.Type{ptx.F16, ptx.F32, ptx.F64, ptx.S32}, t) && slices.ContainsFunc(
		[]ptx.Type{ptx.F16, ptx.TF32, ptx.F64}, func(input ptx.Type) bool { return slices.Contains(wmmaShapes[input], shape) })
	if in.Has("a") || in.Has("b") {
		if role, known = A, slices.Contains(wmmaShapes[t], shape); in.Has("b") {
			role = B
		}
	}
	if !known {
		return Transfer{}, ErrUnknown
	}
	return Transfer{WMMA(role, shape, t), in.Has("store"), in.Has("col")}, nil
}

// ProductOf decodes a wmma.mma or an mma.
func ProductOf(in *ptx.Instruction) (*Product, error) {
	layout, shapes := MMA, mmaShapes
	types, shape := in.Types(), shapeOf(in)
	if in.Mnemonic == "wmma" {
		layout, shapes = WMMA, wmmaShapes
		if len(types) == 2 { // f16 inputs are implied
			types = []ptx.Type{types[0], ptx.F16, ptx.F16, types[1]}
		}
	}
	if len(types) != 4 || !slices.Contains(shapes[types[1]], shape) || types[1].Bytes() != types[2].Bytes() ||
		slices.ContainsFunc([]string{"sp", "sp::ordered_metadata", "rz", "rm", "rp"}, in.Has) {
		return nil, ErrUnknown
	}
	sums := accumulators[types[1]]
	if !slices.Contains(sums, types[0]) || !slices.Contains(sums, types[3]) || !slices.Equal(sums, accumulators[types[2]]) {
		return nil, ErrUnknown
	}
	return newProduct(shape, in.Has("satfinite"),
		layout(Accumulator, shape, types[0]), layout(A, shape, types[1]),
		layout(B, shape, types[2]), layout(Accumulator, shape, types[3]),
	), nil
}

func shapeOf(in *ptx.Instruction) Shape {
	for _, modifier := range in.Modifiers {
		var s Shape
		if _, err := fmt.Sscanf(modifier, "m%dn%dk%d", &s.M, &s.N, &s.K); err == nil {
			return s
		}
	}
	return Shape{}
}

// What each type of input allows.
var (
	classicShapes = []Shape{{16, 16, 16}, {32, 8, 16}, {8, 32, 16}}
	wmmaShapes    = map[ptx.Type][]Shape{
		ptx.F16: classicShapes, ptx.BF16: classicShapes, ptx.S8: classicShapes, ptx.U8: classicShapes,
		ptx.TF32: {{16, 16, 8}}, ptx.F64: {{8, 8, 4}},
	}
	mmaShapes = map[ptx.Type][]Shape{
		ptx.F16: {{16, 8, 8}, {16, 8, 16}}, ptx.BF16: {{16, 8, 8}, {16, 8, 16}},
		ptx.S8: {{8, 8, 16}, {16, 8, 16}, {16, 8, 32}}, ptx.U8: {{8, 8, 16}, {16, 8, 16}, {16, 8, 32}},
		ptx.TF32: {{16, 8, 4}, {16, 8, 8}}, ptx.F64: {{8, 8, 4}, {16, 8, 4}, {16, 8, 8}, {16, 8, 16}},
	}
	accumulators = map[ptx.Type][]ptx.Type{
		ptx.F16: {ptx.F16, ptx.F32}, ptx.BF16: {ptx.F32}, ptx.TF32: {ptx.F32},
		ptx.F64: {ptx.F64}, ptx.S8: {ptx.S32}, ptx.U8: {ptx.S32},
	}
)
