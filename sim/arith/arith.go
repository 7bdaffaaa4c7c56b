// Package arith is the whole-number arithmetic that tiles and grids need everywhere.
package arith

// Ceil is a/b rounded up, for an a that is not negative and a positive b.
func Ceil(a, b int) int { return (a + b - 1) / b }

// RoundUp is the least multiple of unit that is at least n.
func RoundUp(n, unit int) int { return Ceil(n, unit) * unit }

// GCD is the greatest common divisor.
func GCD(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// Bit is 1 for true and 0 for false.
func Bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// Clamp keeps an index below a count, and not below 0.
func Clamp(index, count int) int { return max(min(index, count-1), 0) }

// Wrap takes an index around a ring of so many places, either way.
func Wrap(index, count int) int { return (index%count + count) % count }
