package gemm

import (
	"math"
)

// Problem is a set of inputs. Each element is worked out from the seed and its
// place whenever it is wanted, so no matrix is ever held on the host.
type Problem struct {
	Size      Size
	Signature Signature
	// Alpha is 1 and Beta is 0 for a kernel that takes neither.
	Alpha, Beta float64

	seed      uint64
	exact     *lattice // nil for random inputs
	unrounded bool     // the inputs have more bits than their type
}

// Random is a problem whose elements are uniform in [-1, 1) and use every bit
// of their type. A GPU draws more power on such data, so timings use it. C
// stays finite however often the kernel is launched.
func Random(size Size, signature Signature, seed uint64) *Problem {
	return newProblem(size, signature, seed, 1.5, -0.5)
}

// Exact is a problem whose result is exact in the kernel's types, in whatever
// order it adds and however it rounds, so that one wrong bit is a mistake.
func Exact(size Size, signature Signature, seed uint64) *Problem {
	p := newProblem(size, signature, seed, 0.5, -1.5)
	p.exact = newLattice(p)
	return p
}

func newProblem(size Size, signature Signature, seed uint64, alpha, beta float64) *Problem {
	if signature.ColumnMajor {
		size.M, size.N, signature = size.N, size.M, signature.rowMajor()
	}
	p := &Problem{Size: size, Signature: signature, Alpha: 1, seed: mix(seed)}
	if p.integer(C, Alpha, Beta) {
		alpha, beta = 4*alpha, 4*beta
	}
	if signature.Has(Alpha) {
		p.Alpha = alpha
	}
	if signature.Has(Beta) {
		p.Beta = beta
	}
	return p
}

// integer reports whether any of the arguments holds only whole numbers.
func (p *Problem) integer(roles ...Role) bool {
	for _, role := range roles {
		if p.Signature.Element(role).Integer() {
			return true
		}
	}
	return false
}

// At is an element of A, B or C before the launch.
func (p *Problem) At(matrix Role, row, column int) float64 {
	var value [1]float64
	p.fill(value[:], matrix, p.Signature.Element(matrix), row, column)
	return value[0]
}

// fill works out a stretch of a row, from the given column on.
func (p *Problem) fill(values []float64, matrix Role, element Element, row, column int) {
	key := p.rowKey(matrix, row) + uint64(column)*golden
	if p.exact != nil && matrix != Array {
		p.exact.fill(values, matrix, key, row, column)
		return
	}
	keep := ^uint64(0) << (Double.precision() - p.Signature.precision(matrix, element))
	if p.unrounded {
		keep = ^uint64(0)
	}
	for i := range values {
		bits := mix(key + uint64(i)*golden)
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

func (p *Problem) rowKey(matrix Role, row int) uint64 {
	return mix(p.seed + uint64(matrix[0])<<32 + uint64(row))
}

// dot is an element of A·B in float64, and the sum of its terms' magnitudes.
func (p *Problem) dot(row, column int) (sum, magnitude float64) {
	for k := range p.Size.K {
		term := p.At(A, row, k) * p.At(B, k, column)
		sum += term
		magnitude += math.Abs(term)
	}
	return sum, magnitude
}

// golden is 2^64 over the golden ratio: SplitMix64's step from one value to the next.
const golden = 0x9e3779b97f4a7c15

// mix is SplitMix64's output function. Unlike the generators of math/rand, it
// reaches any place in its sequence at once.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
