package problem

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Role is what an argument stands for, spelled as --args spells it: a dimension, an array or a scalar.
type Role string

// The roles that belong to no problem.
const (
	Other    Role = "array"    // a pointer to data that plays no known part
	Constant Role = "constant" // the argument's own Value
)

// Arg is a parameter, or one field of a struct passed by value.
type Arg struct {
	Role     Role
	Pointer  bool
	Element  Element // of the scalar, or of what the pointer points at
	Unsigned bool    // only for spelling its Type
	Value    float64 // of a Constant
	Name     string  // what reports call an array, if not its role
	Vector   bool    // an Other array has as many elements as its longest extent

	Param       int // which of the kernel's parameters holds it
	OffsetBytes int // within that parameter
}

// Bytes is the room that the argument takes in its parameter.
func (a Arg) Bytes() int {
	if a.Pointer {
		return 8
	}
	return a.Element.Bytes()
}

// Type spells the Element in CUDA C++.
func (a Arg) Type() string {
	switch {
	case a.Element == BFloat16:
		return "__nv_bfloat16"
	case a.Unsigned && a.Element.Integer():
		return "unsigned " + a.Element.String()
	}
	return a.Element.String()
}

// Signature says how to call a kernel.
type Signature struct {
	Args       []Arg
	ParamBytes []int

	TF32        bool // the kernel uses only as many bits of its inputs as a half has
	ColumnMajor bool // its matrices are stored column after column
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

// Has reports whether some argument has the role.
func (s Signature) Has(role Role) bool {
	return slices.ContainsFunc(s.Args, func(a Arg) bool { return a.Role == role })
}

// Count is how many arguments have the role.
func (s Signature) Count(role Role) int {
	return len(slices.DeleteFunc(slices.Clone(s.Args), func(a Arg) bool { return a.Role != role }))
}

// Arg is the first argument with the role, or a plain float if there is none.
func (s Signature) Arg(role Role) Arg {
	for i := range s.Args {
		if s.Args[i].Role == role {
			return s.Args[i]
		}
	}
	return Arg{}
}

// Element is that argument's type.
func (s Signature) Element(role Role) Element { return s.Arg(role).Element }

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

// NeedsEqualExtents is nil unless the kernel is not told every dimension. It then refuses a size whose extents differ.
func (s Signature) NeedsEqualExtents(p *Problem) func(Size) error {
	untold := slices.IndexFunc(p.Dimensions, func(d Role) bool { return !s.Has(d) && p.Signature(p.Elements[0]).Has(d) })
	if untold < 0 {
		return nil
	}
	return func(size Size) error {
		if len(slices.Compact(size.Extents())) > 1 {
			return fmt.Errorf("the kernel is not told %s, so it cannot run at %v: give --size one number", p.Dimensions[untold], size)
		}
		return nil
	}
}
