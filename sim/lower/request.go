// Package lower models what NVIDIA's assembler makes of PTX, where that changes
// a count or a result: which memory instructions reach the hardware, and which
// multiplications fuse with an addition.
package lower

import (
	"warpstep/sim/access"
	"warpstep/sim/ptx"
)

// Kernel is a kernel and the functions that it can call.
type Kernel struct {
	Functions []*Function    // the kernel first
	Sites     []*access.Site // by Site.Index

	// Shared lays out the shared variables that the functions name, by rising
	// offset. Every extern array starts at DynamicSharedOffset.
	Shared              []Placement
	StaticSharedBytes   int
	DynamicSharedOffset int
}

// Placement is where a variable lies in a block's shared memory.
type Placement struct {
	Variable *ptx.Variable
	Offset   int
}

// Function annotates a function's body, instruction by instruction.
type Function struct {
	*ptx.Function
	// Requests lists what each instruction sends to global or shared memory, and
	// its barriers. One that was merged into a neighbour has none.
	Requests [][]Request
	// Fused holds, by the index of an add or sub, the mul that it absorbs.
	Fused map[int]Fusion
}

// Request is a hardware access, made each time a warp runs its instruction, by
// the lanes whose guard holds.
type Request struct {
	Site    *access.Site
	Space   ptx.Space   // Generic when only the address can tell
	Address ptx.Operand // the first byte of a merged access; a Sink for a barrier

	// Layout, when set, spreads a matrix transfer over the lanes. Address is then
	// the matrix's first element, and Stride, a register or an integer, its
	// elements a row.
	Layout *Layout
	Stride ptx.Operand

	// Lanes are those that can take part: ldmatrix.x1 reads 8 lanes' addresses.
	Lanes access.Mask
	// Enable, unless it is a Sink, is a register: lanes where it is zero or false
	// (after Negated) take no part, as when cp.async only fills with zeros.
	Enable ptx.Operand
	// When limits the request to some iterations of a loop that the assembler
	// unrolls: a lane takes part where all the conditions hold.
	When []Condition
}

// Condition is a test of a loop's counter. It takes the low 32 bits of Counter - Bound - From,
// which must be a multiple of Every and at most Span.
type Condition struct {
	Counter, Bound    ptx.Reg // Bound is NoReg for 0
	From, Span, Every uint32
}

// Holds tests what the two registers hold.
func (c Condition) Holds(counter, bound uint64) bool {
	past := uint32(counter-bound) - c.From
	return past <= c.Span && past%c.Every == 0
}

// Regs lists the registers that the condition reads.
func (c Condition) Regs() []ptx.Reg {
	if c.Bound == ptx.NoReg {
		return []ptx.Reg{c.Counter}
	}
	return []ptx.Reg{c.Counter, c.Bound}
}

// Layout places each lane's part of a matrix in memory.
type Layout struct {
	ElementBytes int
	Row, Column  [access.WarpSize]int // rows as they lie in memory
}

// Spread turns the address of a matrix, in each lane, into that of the lane's part.
func (l *Layout) Spread(addr *[access.WarpSize]uint64, stride int) {
	for lane := range addr {
		addr[lane] += uint64((l.Row[lane]*stride + l.Column[lane]) * l.ElementBytes)
	}
}

// Fusion says that an add or sub takes a product unrounded.
type Fusion struct {
	Mul     int  // index of the mul in the body; its sources are read as they were there
	Operand int  // which of the add's operands is the product: 1 or 2
	Negated bool // the product reaches the add through a neg
}
