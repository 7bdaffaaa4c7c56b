package gemm

import (
	"slices"
	"strconv"
	"strings"
)

// Role is what an argument stands for, spelled as --args spells it.
type Role string

// The roles. A leading dimension is just the size that it equals: lda is K.
const (
	A     Role = "A"
	B     Role = "B"
	C     Role = "C"
	M     Role = "M"
	N     Role = "N"
	K     Role = "K"
	Alpha Role = "alpha"
	Beta  Role = "beta"

	Array    Role = "array"    // a pointer to data that is none of the matrices
	Constant Role = "constant" // the argument's own Value
)

// Matrices lists the roles that are matrices.
var Matrices = [...]Role{A, B, C}

// Pointer reports whether an argument in this role is an address.
func (r Role) Pointer() bool { return r == A || r == B || r == C || r == Array }

// Arg is a parameter, or one field of a struct passed by value.
type Arg struct {
	Role    Role
	Element Element // of the scalar, or of what the pointer points at
	Value   float64 // of a Constant
	Name    string  // what reports call an Array
	Vector  bool    // an Array has as many elements as a side is long, not as a matrix has

	Param       int // which of the kernel's parameters holds it
	OffsetBytes int // within that parameter
}

// Signature says how to call a kernel.
type Signature struct {
	Args       []Arg
	ParamBytes []int

	TF32        bool // the kernel uses only as many bits of A and B as a half has
	ColumnMajor bool // all three matrices are stored column after column
}

// rowMajor describes a column-major kernel as one that computes Cᵀ = Bᵀ·Aᵀ, which
// lies the same in memory. Its arrays keep their names.
func (s Signature) rowMajor() Signature {
	s.Args, s.ColumnMajor = slices.Clone(s.Args), false
	for i, arg := range s.Args {
		if other, swapped := map[Role]Role{A: B, B: A, M: N, N: M}[arg.Role]; swapped {
			s.Args[i].Role, s.Args[i].Name = other, string(arg.Role)
		}
	}
	return s
}

// precision is how many significant bits of an array's elements the kernel uses.
func (s Signature) precision(role Role, element Element) int {
	if s.TF32 && (role == A || role == B) {
		return Half.precision()
	}
	return element.precision()
}

// Course is the course's signature, (M, N, K, alpha, A, B, beta, C), for A and B
// of the given type. Everything else is float, or double beside double inputs.
func Course(input Element) Signature {
	output := Float
	if input == Double {
		output = Double
	}
	return Plain(Arg{Role: M, Element: Int}, Arg{Role: N, Element: Int}, Arg{Role: K, Element: Int},
		Arg{Role: Alpha, Element: output}, Arg{Role: A, Element: input}, Arg{Role: B, Element: input},
		Arg{Role: Beta, Element: output}, Arg{Role: C, Element: output})
}

// Plain is the signature in which each argument is a parameter of its own.
func Plain(args ...Arg) Signature {
	s := Signature{Args: args}
	for i := range args {
		args[i].Param = i
		s.ParamBytes = append(s.ParamBytes, args[i].Bytes())
	}
	return s
}

// Bytes is the room that the argument takes in its parameter.
func (a Arg) Bytes() int {
	if a.Role.Pointer() {
		return 8
	}
	return a.Element.Bytes()
}

// Has reports whether some argument has the role.
func (s Signature) Has(role Role) bool {
	return slices.ContainsFunc(s.Args, func(a Arg) bool { return a.Role == role })
}

// Element is the type of the argument with the role, or Float if there is none.
func (s Signature) Element(role Role) Element {
	for i := range s.Args {
		if s.Args[i].Role == role {
			return s.Args[i].Element
		}
	}
	return Float
}

// Multiplies reports whether the kernel is a GEMM, so that its result can be judged.
func (s Signature) Multiplies() bool { return s.Has(A) && s.Has(B) && s.Has(C) }

// Sides counts how many of M, N and K the kernel is told.
func (s Signature) Sides() int {
	count := 0
	for _, side := range []Role{M, N, K} {
		if s.Has(side) {
			count++
		}
	}
	return count
}

// String spells the roles as --args does: "A,B,C,M,K,N".
func (s Signature) String() string {
	words := make([]string, len(s.Args))
	for i, arg := range s.Args {
		words[i] = string(arg.Role)
		if arg.Role == Constant {
			words[i] = strconv.FormatFloat(arg.Value, 'g', -1, 64)
		}
	}
	return strings.Join(words, ",")
}
