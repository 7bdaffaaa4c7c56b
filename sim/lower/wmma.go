package lower

import (
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/ptx"
	"warpstep/sim/tensor"
)

// The hardware moves a fragment in pieces of eight lines, each line spread over
// four neighbouring lanes. ldmatrix takes up to four pieces with 16-byte lines.
const (
	pieceLines      = 8
	lanesPerLine    = access.WarpSize / pieceLines
	matrixRowBytes  = 16
	piecesPerMatrix = 4
)

// rowLanes are the lanes that address the given number of pieces in ldmatrix.
func rowLanes(pieces int) access.Mask {
	return access.AllLanes >> (access.WarpSize - pieces*pieceLines)
}

// fragment is the matrix that a wmma.load or wmma.store moves, as it lies in memory.
type fragment struct {
	rows, columns int
	elementBytes  int
	run           int  // neighbouring elements of a line that one lane holds
	across        bool // lines run down the columns, so a run is not contiguous
	input         bool // A or B, not the accumulator
}

func fragmentOf(t tensor.Transfer) fragment {
	f := fragment{elementBytes: t.Type.Bytes(), run: t.Run, input: t.Role != tensor.Accumulator}
	f.rows, f.columns = t.Extent()
	// 16-bit pieces are transposed in registers instead.
	f.across = t.Transposed != t.ColumnMajor && f.elementBytes != 2
	return f
}

// fragmentTransfer expands a wmma.load or wmma.store.
func fragmentTransfer(in *ptx.Instruction) []Request {
	transfer, err := tensor.TransferOf(in)
	if err != nil || in.Has("mma") {
		return nil
	}
	f, op, address := fragmentOf(transfer), access.Load, 1
	if transfer.Store {
		op, address = access.Store, 0
	}
	stride := in.Operand(2)
	if stride.Kind == ptx.Sink {
		stride = ptx.Operand{Kind: ptx.Integer, Bits: uint64(f.columns)}
	}
	layouts, width := f.pieces()
	lanes := access.AllLanes
	matrix := in.Space() == ptx.Shared && f.input && !f.across && f.elementBytes <= 2
	if matrix {
		layouts, lanes, width = gatherRows(layouts), rowLanes(min(len(layouts), piecesPerMatrix)), matrixRowBytes
	}
	var requests []Request
	for _, layout := range layouts {
		for _, request := range single(in, op, in.Space(), address, width) {
			request.Layout, request.Stride, request.Lanes, request.Site.Matrix = layout, stride, lanes, matrix
			requests = append(requests, request)
		}
	}
	return requests
}

// pieces lists the plain loads or stores that move the fragment, and their width.
func (f fragment) pieces() (layouts []*Layout, width int) {
	lines, length, parts := f.rows, f.columns, 1
	if f.across {
		lines, length, parts = f.columns, f.rows, f.run
	}
	for along := 0; along < length; along += lanesPerLine * f.run {
		for line := 0; line < lines; line += pieceLines {
			for part := range parts {
				layouts = append(layouts, f.piece(line, along+part))
			}
		}
	}
	return layouts, f.run / parts * f.elementBytes
}

func (f fragment) piece(line, along int) *Layout {
	l := &Layout{ElementBytes: f.elementBytes}
	for lane := range access.WarpSize {
		l.Row[lane], l.Column[lane] = line+lane/lanesPerLine, along+lane%lanesPerLine*f.run
	}
	if f.across {
		l.Row, l.Column = l.Column, l.Row
	}
	return l
}

// gatherRows turns pieces into ldmatrix requests, with a lane for each line.
func gatherRows(pieces []*Layout) (layouts []*Layout) {
	for group := range slices.Chunk(pieces, piecesPerMatrix) {
		l := &Layout{ElementBytes: group[0].ElementBytes}
		for lane := range rowLanes(len(group)).Lanes() {
			piece, first := group[lane/pieceLines], lane%pieceLines*lanesPerLine
			l.Row[lane], l.Column[lane] = piece.Row[first], piece.Column[first]
		}
		layouts = append(layouts, l)
	}
	return layouts
}
