package lower

import (
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/ptx"
	"warpstep/sim/tensor"
)

// requestsOf lists what an instruction asks of memory before any merging.
func (f *Function) requestsOf(in *ptx.Instruction) []Request {
	switch in.Mnemonic {
	case "ld", "ldu":
		return single(in, access.Load, in.Space(), 1, in.Width())
	case "st":
		return single(in, access.Store, in.Space(), 0, in.Width())
	case "atom":
		return single(in, access.Atomic, in.Space(), 1, in.Width())
	case "red":
		return single(in, access.Atomic, in.Space(), 0, in.Width())
	case "bar", "barrier":
		if !in.Has("warp") {
			return []Request{{Site: siteOf(in, access.Barrier, 0), Lanes: access.AllLanes}}
		}
	case "cp":
		return f.asyncCopy(in)
	case "ldmatrix":
		return matrixRows(in, access.Load, 1)
	case "stmatrix":
		return matrixRows(in, access.Store, 0)
	case "wmma":
		return fragmentTransfer(in)
	}
	return nil
}

func siteOf(in *ptx.Instruction, op access.Op, width int) *access.Site {
	return &access.Site{Source: in.Source.WithoutStack(), Instruction: in.Name(), Op: op, Width: width}
}

// single is one request by every lane, at the address in the given operand.
func single(in *ptx.Instruction, op access.Op, space ptx.Space, address, width int) []Request {
	counted := space == ptx.Generic || space == ptx.Global || space == ptx.Shared
	at := in.Operand(address)
	if !counted || at.Kind != ptx.Address || width <= 0 || width > access.SectorBytes {
		return nil
	}
	return []Request{{Site: siteOf(in, op, width), Space: space, Address: at, Lanes: access.AllLanes}}
}

// asyncCopy is cp.async's load from global memory, then its store to shared.
func (f *Function) asyncCopy(in *ptx.Instruction) []Request {
	size := in.Operand(2)
	if !in.HasAny("ca", "cg") || size.Kind != ptx.Integer || size.Bits > maxSharedWidth {
		return nil
	}
	load := single(in, access.Load, ptx.Global, 1, int(size.Bits))
	store := single(in, access.Store, ptx.Shared, 0, int(size.Bits))
	if load == nil || store == nil {
		return nil
	}
	for _, site := range []*access.Site{load[0].Site, store[0].Site} {
		site.AsyncCopy, site.BypassesL1 = true, in.Has("cg")
	}
	if in.Has("L2::cache_hint") && len(in.Operands) == 4 {
		return append(load, store...)
	}
	// The fourth operand is the bytes to read, or a predicate that says to read none.
	switch source := in.Operand(3); {
	case source.Kind == ptx.InReg:
		source.Negated = source.Negated != (f.Registers[source.Reg].Type == ptx.Pred)
		load[0].Enable = source
	case source.Kind == ptx.Integer && source.Bits == 0:
		return store
	}
	return append(load, store...)
}

// matrixRows is ldmatrix or stmatrix: eight lanes address the rows of each matrix.
func matrixRows(in *ptx.Instruction, op access.Op, address int) []Request {
	requests := single(in, op, in.Space(), address, matrixRowBytes)
	for i := range requests {
		requests[i].Site.Matrix = true
		switch {
		case in.Has("x1"):
			requests[i].Lanes = rowLanes(1)
		case in.Has("x2"):
			requests[i].Lanes = rowLanes(2)
		}
	}
	return requests
}

// classifyAtomics says how each atomic treats lanes that name the same word. They
// are combined first when each adds 1 and ignores the result, or when it is plain
// that the whole warp names one word.
func (f *Function) classifyAtomics(listed listing, live liveness) {
	for s := range listed.steps() {
		in, requests := &f.Body[s.index], f.Requests[s.index]
		if len(requests) == 0 || requests[0].Site.Op != access.Atomic {
			continue
		}
		ignored := !slices.ContainsFunc(in.Writes(), func(reg ptx.Reg) bool { return live.register[reg] })
		amount := in.LastOperand()
		counts := in.Has("add") && ignored && amount.Kind == ptx.Integer && amount.Bits == 1
		oneWord := s.address.isConstant() && (in.Has("add") || ignored && in.HasAny("min", "max", "and", "or", "xor"))
		requests[0].Site.Aggregated = (counts || oneWord) && in.Width() == access.BankBytes && !in.Type().Float()
		requests[0].Site.CompareAndSwap = in.Has("cas")
	}
}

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
