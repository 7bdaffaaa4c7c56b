// Package gemm is the problem that every kernel here solves, row-major
// C = alpha·A·B + beta·C: its sizes, types and inputs, and the verdict on a result.
package gemm

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// The limits on a size. A side's lets every sum be exact in a float, and a
// matrix's lets a kernel index it with an int.
const (
	MaxSide     = 1 << 22
	MaxElements = math.MaxInt32
)

// Size says that A is M×K, B is K×N and C is M×N.
type Size struct{ M, N, K int }

// Cube is the size whose sides are all n.
func Cube(n int) Size { return Size{n, n, n} }

// Standard are the nine sizes by which the ladder is judged: five cubes, and a
// problem that is unaligned, one that is skinny, one deep and one shallow.
func Standard() []Size {
	return []Size{
		Cube(512), Cube(1024), Cube(2048), Cube(4096), Cube(8192),
		{4095, 4097, 4093}, {8192, 128, 8192}, {128, 128, 65536}, {4096, 4096, 128},
	}
}

var sizePattern = regexp.MustCompile(`^(\d+)(?:\s*[xX×*,]\s*(\d+)\s*[xX×*,]\s*(\d+)|³)?$`)

// ParseSize reads "64x32x16", "64×32×16", or "4096" for a cube.
func ParseSize(text string) (Size, error) {
	match := sizePattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return Size{}, fmt.Errorf("%q is not a size: write MxNxK, such as 64x32x16, or one number for a cube", text)
	}
	if match[2] == "" {
		match[2], match[3] = match[1], match[1]
	}
	var sides [3]int
	for i, digits := range match[1:] {
		sides[i], _ = strconv.Atoi(digits) // too many digits give the largest int, which Check refuses
	}
	size := Size{sides[0], sides[1], sides[2]}
	return size, size.Check()
}

// Check says which limit the size breaks, if any.
func (s Size) Check() error {
	if min(s.M, s.N, s.K) < 1 || max(s.M, s.N, s.K) > MaxSide {
		return fmt.Errorf("each of M, N and K must be from 1 to %d", MaxSide)
	}
	for _, matrix := range Matrices {
		if rows, columns := s.Shape(matrix); rows*columns > MaxElements {
			return fmt.Errorf("%s would be %d×%d, and a matrix may have at most %d elements", matrix, rows, columns, MaxElements)
		}
	}
	return nil
}

// Shape is the rows and columns of A, B or C. Any other array gets room for the largest of them.
func (s Size) Shape(matrix Role) (rows, columns int) {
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
func (s Size) String() string { return fmt.Sprintf("%d×%d×%d", s.M, s.N, s.K) }

// Flag spells the size as --size and JSON do: "64x32x16".
func (s Size) Flag() string { return fmt.Sprintf("%dx%dx%d", s.M, s.N, s.K) }

// MarshalText spells the size as Flag does.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.Flag()), nil }

// UnmarshalText reads what ParseSize does.
func (s *Size) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSize(string(text))
	return err
}

// Side is the length of M, N or K, and 0 for any other role.
func (s Size) Side(role Role) int { return map[Role]int{M: s.M, N: s.N, K: s.K}[role] }
