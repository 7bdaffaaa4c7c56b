// Package ptx parses NVIDIA's virtual instruction set into a syntax tree whose
// names are resolved, and analyses its control flow. It knows PTX's grammar but
// not what any instruction means: that is left to whoever decodes it.
package ptx

import (
	"slices"
	"strings"
)

// Module is one PTX file.
type Module struct {
	Text      string // what was parsed; every Offset indexes it
	Version   string // "8.4"
	Target    string // "sm_75"
	Variables []*Variable
	Functions []*Function
}

// Function is a kernel or a device function.
type Function struct {
	Name      string // as in the PTX, so usually mangled
	Kernel    bool
	Defined   bool // false for a prototype, such as vprintf's
	Params    []*Variable
	Results   []*Variable
	Variables []*Variable // declared anywhere in the body
	Registers []Register  // those that the body uses, indexed by Reg
	Body      []Instruction
	Assembled Assembled // nil unless ptxas was asked

	MaxThreads      int    // from __launch_bounds__, or 0
	RequiredThreads [3]int // from .reqntid, or zeros

	Offset     int // of the .entry or .func directive
	BodyOffset int // just after the body's opening brace
}

// Variable is an object in memory, or a parameter.
type Variable struct {
	Name    string
	Space   Space
	Type    Type
	Bytes   int  // 0 for an array of no stated length: dynamic shared memory
	Align   int  // in bytes
	Extern  bool // declared .extern
	Managed bool // declared __managed__

	Init     []byte    // the leading bytes; the rest are zero
	Pointers []Pointer // addresses to write into Init once they are known
}

// Pointer is the address of a variable or function within an initializer.
type Pointer struct {
	At      int     // byte position in the initializer
	To      Operand // a Symbol or Callee
	Generic bool
}

// Reg indexes Function.Registers.
type Reg int32

// NoReg stands where an instruction or address has no register.
const NoReg Reg = -1

// Register is a virtual register. Nested scopes may reuse a name.
type Register struct {
	Name string
	Type Type
}

// Instruction is one statement of a body.
type Instruction struct {
	Mnemonic  string   // "ld"
	Modifiers []string // "global", "v4", "f32"
	Operands  []Operand

	Guard        Reg // the predicate after @, or NoReg
	GuardNegated bool

	NoUnroll bool // it follows the pragma "nounroll"

	Source Position
	Line   int // in the PTX
	Offset int // of the statement's first character, after any label
}

// Has reports whether the instruction carries the modifier.
func (in *Instruction) Has(modifier string) bool { return slices.Contains(in.Modifiers, modifier) }

// Name is the instruction as it is spelled: "ld.global.f32".
func (in *Instruction) Name() string {
	return strings.Join(append([]string{in.Mnemonic}, in.Modifiers...), ".")
}

// OperandKind says which fields of an Operand hold its value.
type OperandKind uint8

// The kinds of operand.
const (
	Sink    OperandKind = iota // "_"
	InReg                      // Reg, perhaps Negated
	Integer                    // Bits
	Single                     // Bits of a float32
	Double                     // Bits of a float64
	Special                    // Name: "%tid.x"
	Symbol                     // the address of Variable, plus Offset
	Callee                     // the address of Function
	Label                      // Target indexes the body, and may equal its length
	Address                    // [Reg+Offset], [Variable+Offset] or [Offset]; Elements follow a comma
	Vector                     // {Elements}
	List                       // (Elements), or the labels of a branch table
	Pair                       // Elements[0]|Elements[1]
)

// Operand is one argument of an instruction.
type Operand struct {
	Kind     OperandKind
	Negated  bool
	Reg      Reg
	Bits     uint64
	Offset   int64
	Target   int
	Name     string
	Variable *Variable
	Function *Function
	Elements []Operand
}

// Parts lists the elements of a vector, list or pair, or else the operand alone.
func (o Operand) Parts() []Operand {
	if o.Kind == Vector || o.Kind == List || o.Kind == Pair {
		return o.Elements
	}
	return []Operand{o}
}
