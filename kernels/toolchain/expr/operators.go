package expr

import (
	"errors"
	"math"
)

// valueBits bounds every value, so that nothing overflows unnoticed.
const valueBits = 53

var (
	errTooLarge = errors.New("the value is too large")
	errDivision = errors.New("division by zero")
	errShift    = errors.New("a shift must be by 0 to 52 bits")
)

type operation func(a, b int) (int, error)

// operators are ranked as in C: a higher rank binds tighter.
var operators = map[string]struct {
	rank  int
	apply operation
}{
	"||": {1, test(func(a, b int) bool { return a != 0 || b != 0 })},
	"&&": {2, test(func(a, b int) bool { return a != 0 && b != 0 })},
	"|":  {3, total(func(a, b int) int { return a | b })},
	"^":  {4, total(func(a, b int) int { return a ^ b })},
	"&":  {5, total(func(a, b int) int { return a & b })},
	"==": {6, test(func(a, b int) bool { return a == b })},
	"!=": {6, test(func(a, b int) bool { return a != b })},
	"<":  {7, test(func(a, b int) bool { return a < b })},
	"<=": {7, test(func(a, b int) bool { return a <= b })},
	">":  {7, test(func(a, b int) bool { return a > b })},
	">=": {7, test(func(a, b int) bool { return a >= b })},
	"<<": {8, shift(func(a, b int) (int, error) { return multiply(a, 1<<b) })},
	">>": {8, shift(total(func(a, b int) int { return a >> b }))},
	"+":  {9, total(func(a, b int) int { return a + b })},
	"-":  {9, total(func(a, b int) int { return a - b })},
	"*":  {10, multiply},
	"/":  {10, division(func(a, b int) int { return a / b })},
	"%":  {10, division(func(a, b int) int { return a % b })},
}

var functions = map[string]operation{
	"ceil": division(func(a, b int) int { return (a + b - 1) / b }),
	"min":  total(func(a, b int) int { return min(a, b) }),
	"max":  total(func(a, b int) int { return max(a, b) }),
}

func total(f func(a, b int) int) operation {
	return func(a, b int) (int, error) { return f(a, b), nil }
}

func test(f func(a, b int) bool) operation {
	return func(a, b int) (int, error) {
		if f(a, b) {
			return 1, nil
		}
		return 0, nil
	}
}

func division(f func(a, b int) int) operation {
	return func(a, b int) (int, error) {
		if b == 0 {
			return 0, errDivision
		}
		return f(a, b), nil
	}
}

func shift(apply operation) operation {
	return func(a, b int) (int, error) {
		if b < 0 || b >= valueBits {
			return 0, errShift
		}
		return apply(a, b)
	}
}

func multiply(a, b int) (int, error) {
	if math.Abs(float64(a)*float64(b)) > 1<<valueBits {
		return 0, errTooLarge
	}
	return a * b, nil
}

func constant(value int) Expr { return func(Names) (int, error) { return value, nil } }

func combine(apply operation, left, right Expr) Expr {
	return func(names Names) (int, error) {
		a, err := left(names)
		if err != nil {
			return 0, err
		}
		b, err := right(names)
		if err != nil {
			return 0, err
		}
		return apply(a, b)
	}
}

func choose(condition, yes, no Expr) Expr {
	return func(names Names) (int, error) {
		value, err := condition(names)
		switch {
		case err != nil:
			return 0, err
		case value != 0:
			return yes(names)
		}
		return no(names)
	}
}
