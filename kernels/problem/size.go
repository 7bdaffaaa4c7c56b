package problem

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"warpstep/kernels/problem/authoring"
)

// Size is an extent for each of a problem's dimensions. Sizes compare with ==, and the zero value is none.
type Size struct {
	extents [maxDimensions]int
	count   int
}

const maxDimensions = 8

// SizeOf is the size with these extents. With only zeros it is none.
func SizeOf(extents ...int) (s Size) {
	if copy(s.extents[:], extents); !s.IsZero() {
		s.count = len(extents)
	}
	return s
}

var sizePattern = regexp.MustCompile(fmt.Sprintf(`^\d+(³|(\s*[xX×*,]\s*\d+){0,%d})$`, maxDimensions-1))

// ParseSize reads "64x32x16", "64×32×16" or "4096". Problem.Fit then checks it.
func ParseSize(text string) (s Size, err error) {
	if !sizePattern.MatchString(strings.TrimSpace(text)) {
		return s, fmt.Errorf("%q is not a size: write a number for each dimension, such as 64x32x16 for MxNxK, or one number for them all", text)
	}
	var extents []int
	for digits := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < '0' || r > '9' }) {
		extent, _ := strconv.Atoi(digits) // too many digits give the largest int, which Fit refuses
		extents = append(extents, extent)
	}
	if s = SizeOf(extents...); s.IsZero() {
		err = errors.New("a size must be at least 1")
	}
	return s, err
}

// IsZero reports whether no size is given.
func (s Size) IsZero() bool { return s == Size{} }

// At is the extent of a dimension, counted from 0.
func (s Size) At(dimension int) int { return s.extents[dimension] }

// Extents lists them.
func (s Size) Extents() []int { return s.extents[:s.count] }

// String spells the size for people: "64×32×16".
func (s Size) String() string { return strings.ReplaceAll(s.Flag(), "x", "×") }

// Flag spells the size as --size and JSON do: "64x32x16".
func (s Size) Flag() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Extents()), "[]"), " ", "x")
}

// MarshalText spells the size as Flag does.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.Flag()), nil }

// UnmarshalText reads what ParseSize does.
func (s *Size) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSize(string(text))
	return authoring.AtText(text, err)
}
