// Package gemm is the matrix multiply, row-major C = alpha·A·B + beta·C: its inputs,
// the verdict on a result, and the diagnosis of a wrong one.
package gemm

import (
	"slices"

	"warpstep/kernels/gpu"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/authoring"
	"warpstep/sim/ptx"
)

// The roles.
const (
	A     problem.Role = "A"
	B     problem.Role = "B"
	C     problem.Role = "C"
	M     problem.Role = "M"
	N     problem.Role = "N"
	K     problem.Role = "K"
	Alpha problem.Role = "alpha"
	Beta  problem.Role = "beta"
)

// Matrices lists the roles that are matrices.
var Matrices = [...]problem.Role{A, B, C}

// MaxSide lets every sum be exact in a float.
const MaxSide = 1 << 22

// Problem is the matrix multiply.
var Problem = &problem.Problem{
	Name:       "gemm",
	Dimensions: []problem.Role{M, N, K},
	MaxExtent:  MaxSide,
	PlainSize:  true,
	Arrays:     []problem.Array{array(A, "M, K", problem.In), array(B, "K, N", problem.In), array(C, "M, N", problem.InOut), array(problem.Other, "", "")},
	Scalars:    []problem.Role{Alpha, Beta},
	// A leading dimension is just the side that it equals.
	Aliases: map[string]problem.Role{"lda": K, "ldb": N, "ldc": N},

	Signature: Course,
	Elements:  []problem.Element{problem.Float, problem.Double, problem.Half},
	Launch:    "// launch: grid(ceil(N, 32), ceil(M, 32)) block(32, 32) shared(0)",

	Default: Cube(256).Generic(),
	Larger:  []problem.Size{Cube(512).Generic(), Cube(1024).Generic(), Cube(2048).Generic(), Cube(4096).Generic()},
	Cases:   []problem.Size{problem.SizeOf(100, 77, 53), problem.SizeOf(1, 1, 1), problem.SizeOf(33, 130, 257)},
	// Five cubes, and a problem that is unaligned, one that is skinny, one deep and one shallow.
	Benchmarks: []problem.Size{
		Cube(512).Generic(), Cube(1024).Generic(), Cube(2048).Generic(), Cube(4096).Generic(), Cube(8192).Generic(),
		problem.SizeOf(4095, 4097, 4093), problem.SizeOf(8192, 128, 8192), problem.SizeOf(128, 128, 65536), problem.SizeOf(4096, 4096, 128),
	},

	Work: func(size problem.Size) int64 { return SizeOf(size).MultiplyAdds() },
	Unit: "multiply-add", FLOPs: 2,
	// A block works through a whole tile for each k, however little of C lies in it.
	BlockSteps: func(size problem.Size) int64 { return int64(SizeOf(size).K) << 14 },

	Generate: generate, Explain: explain, Baseline: cublas,
}

// Unjudged is for a kernel that declares no problem and is no matrix multiply. It gets
// the same sizes and inputs, and only the checks.
var Unjudged = func() *problem.Problem {
	p := *Problem
	p.Name = ""
	return &p
}()

func array(role problem.Role, shape string, use problem.Use) problem.Array {
	return problem.Array{Role: role, Output: role == C, Writable: role == C, ShapeText: shape, Use: use, Shape: func(size problem.Size) []int {
		rows, columns := SizeOf(size).Shape(role)
		return []int{rows, columns}
	}}
}

// Course is the course's signature, (M, N, K, alpha, A, B, beta, C), for A and B
// of the given type. Everything else is float, or double beside double inputs.
func Course(input problem.Element) problem.Signature {
	output := problem.Float
	if input == problem.Double {
		output = input
	}
	return problem.Plain([]problem.Arg{
		{Role: M, Element: problem.Int}, {Role: N, Element: problem.Int}, {Role: K, Element: problem.Int},
		{Role: Alpha, Element: output}, {Role: A, Element: input, Pointer: true}, {Role: B, Element: input, Pointer: true},
		{Role: Beta, Element: output}, {Role: C, Element: output, Pointer: true},
	}...)
}

// Multiplies reports whether a kernel takes all three matrices.
func Multiplies(s problem.Signature) bool { return s.Has(A) && s.Has(B) && s.Has(C) }

// Sides counts how many of M, N and K a kernel is told.
func Sides(s problem.Signature) int {
	return len(slices.DeleteFunc([]problem.Role{M, N, K}, func(side problem.Role) bool { return !s.Has(side) }))
}

func cublas(o *problem.Operands) *gpu.GEMM {
	element, size := o.Signature.Element(A), SizeOf(o.Size)
	input, known := map[problem.Element]ptx.Type{problem.Float: ptx.F32, problem.Double: ptx.F64, problem.Half: ptx.F16, problem.BFloat16: ptx.BF16}[element]
	if !known || o.Signature.Element(B) != element || o.Signature.Element(C) != Course(element).Element(C) {
		return nil
	}
	return &gpu.GEMM{
		M: size.M, N: size.N, K: size.K, Alpha: o.Scalar(Alpha), Beta: o.Scalar(Beta), Input: input,
		A: o.Array(A).At, B: o.Array(B).At, C: o.Array(C).At,
	}
}

// Size is a problem.Size by name: A is M×K, B is K×N and C is M×N.
type Size struct{ M, N, K int }

// SizeOf names a size's extents.
func SizeOf(s problem.Size) Size { return Size{s.At(0), s.At(1), s.At(2)} }

// Generic is the inverse of SizeOf.
func (s Size) Generic() problem.Size { return problem.SizeOf(s.M, s.N, s.K) }

// Cube is the size whose sides are all n.
func Cube(n int) Size { return Size{n, n, n} }

// ParseSize reads "64x32x16", or "4096" for a cube, within the limits.
func ParseSize(text string) (Size, error) {
	size, err := problem.ParseSize(text)
	if err == nil {
		size, err = Problem.Fit(size)
	}
	return SizeOf(size), err
}

// Shape is the rows and columns of A, B or C. Any other array gets room for the largest of them.
func (s Size) Shape(matrix problem.Role) (rows, columns int) {
	switch matrix {
	case A:
		return s.M, s.K
	case B:
		return s.K, s.N
	case C:
		return s.M, s.N
	default:
		return max(s.M, s.K), max(s.N, s.K)
	}
}

// MultiplyAdds is the work in the product.
func (s Size) MultiplyAdds() int64 { return int64(s.M) * int64(s.N) * int64(s.K) }

// Square reports whether all three sides are equal.
func (s Size) Square() bool { return s.M == s.N && s.N == s.K }

// String spells the size for people: "64×32×16".
func (s Size) String() string { return s.Generic().String() }

// Flag spells the size as --size and JSON do: "64x32x16".
func (s Size) Flag() string { return s.Generic().Flag() }

// MarshalText spells the size as Flag does.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.Flag()), nil }

// UnmarshalText reads what ParseSize does.
func (s *Size) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSize(string(text))
	return authoring.AtText(text, err)
}

// Side is the length of M, N or K, and 0 for any other role.
func (s Size) Side(role problem.Role) int { return map[problem.Role]int{M: s.M, N: s.N, K: s.K}[role] }
