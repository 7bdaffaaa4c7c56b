package gemm

import (
	"math"
	"slices"

	"warpstep/kernels/problem"
	"warpstep/sim/device"
)

// inputs are an instance's matrices. Random elements are uniform in [-1, 1), and
// C stays finite however often the kernel is launched.
type inputs struct {
	Size      Size
	Signature problem.Signature
	// Alpha is 1 and Beta is 0 for a kernel that takes neither.
	Alpha, Beta float64

	seed      uint64
	exact     *lattice // nil for random inputs
	unrounded bool     // the inputs have more bits than their type
}

func generate(in *problem.Instance) problem.Inputs {
	size := SizeOf(in.Size)
	if in.Signature.ColumnMajor {
		size.M, size.N = size.N, size.M
		in.Size, in.Signature = size.Generic(), rowMajor(in.Signature)
	}
	p := &inputs{Size: size, Signature: in.Signature, Alpha: 1, seed: problem.Mix(in.Seed), unrounded: in.Distribution == problem.Unrounded}
	alpha, beta := 1.5, -0.5
	if in.Distribution == problem.Exact {
		alpha, beta, p.exact = 0.5, -1.5, newLattice(p)
	}
	if p.integer(C, Alpha, Beta) {
		alpha, beta = 4*alpha, 4*beta
	}
	if p.Signature.Has(Alpha) && !p.unrounded {
		p.Alpha = alpha
	}
	if p.Signature.Has(Beta) && !p.unrounded {
		p.Beta = beta
	}
	return p
}

// rowMajor describes a column-major kernel as one that computes Cᵀ = Bᵀ·Aᵀ, which
// lies the same in memory. Its arrays keep their names.
func rowMajor(s problem.Signature) problem.Signature {
	s.Args, s.ColumnMajor = slices.Clone(s.Args), false
	for i, arg := range s.Args {
		if other, swapped := map[problem.Role]problem.Role{A: B, B: A, M: N, N: M}[arg.Role]; swapped {
			s.Args[i].Role, s.Args[i].Name = other, string(arg.Role)
		}
	}
	return s
}

// precision is how many significant bits of an array's elements the kernel uses.
func precision(s problem.Signature, role problem.Role, element problem.Element) int {
	if s.TF32 && (role == A || role == B) {
		return problem.Half.Precision()
	}
	return element.Precision()
}

// Over describes a product of dense matrices that the caller has placed and filled.
func Over(size Size, signature problem.Signature, alpha, beta float64, a, b, c device.Ptr) *problem.Operands {
	in := &problem.Instance{Problem: Problem, Size: size.Generic(), Signature: signature, Inputs: &inputs{Alpha: alpha, Beta: beta}}
	return in.Over(nil, a, b, c)
}

func (p *inputs) Scalar(role problem.Role) float64 {
	if role == Alpha {
		return p.Alpha
	}
	return p.Beta
}

// integer reports whether any of the arguments holds only whole numbers.
func (p *inputs) integer(roles ...problem.Role) bool {
	for _, role := range roles {
		if p.Signature.Element(role).Integer() {
			return true
		}
	}
	return false
}

// At is an element of A, B or C before the launch.
func (p *inputs) At(matrix problem.Role, row, column int) float64 {
	var value [1]float64
	p.Fill(value[:], problem.Arg{Role: matrix, Element: p.Signature.Element(matrix)}, row, column)
	return value[0]
}

func (p *inputs) Fill(values []float64, array problem.Arg, row, column int) {
	matrix, element := array.Role, array.Element
	if p.unrounded && matrix == C { // a kernel without a beta may add to it
		clear(values)
		return
	}
	key := p.rowKey(matrix, row) + uint64(column)*problem.Golden
	if p.exact != nil && matrix != problem.Other {
		p.exact.fill(values, matrix, key, row, column)
		return
	}
	keep := ^uint64(0) << (problem.Double.Precision() - precision(p.Signature, matrix, element))
	if p.unrounded {
		keep = ^uint64(0)
	}
	for i := range values {
		bits := problem.Mix(key + uint64(i)*problem.Golden)
		if element.Integer() {
			values[i] = float64(bits % 8) // fit to serve as an index
			continue
		}
		value := float64(int64(bits)>>11) * 0x1p-52
		if math.Abs(value) < 0x1p-14 { // a half would lose bits here
			value = 0x1p-14
		}
		values[i] = math.Float64frombits(math.Float64bits(value) & keep)
	}
}

func (p *inputs) rowKey(matrix problem.Role, row int) uint64 {
	return problem.Mix(p.seed + uint64(matrix[0])<<32 + uint64(row))
}

// dot is an element of A·B in float64, and the sum of its terms' magnitudes.
func (p *inputs) dot(row, column int) (sum, magnitude float64) {
	for k := range p.Size.K {
		term := p.At(A, row, k) * p.At(B, k, column)
		sum += term
		magnitude += math.Abs(term)
	}
	return sum, magnitude
}
