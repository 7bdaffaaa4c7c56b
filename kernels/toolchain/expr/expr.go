// Package expr evaluates the small integer expressions of launch comments and
// of the demo, such as "ceil(N, 32)" and "lane * 33". They follow C, not Go,
// which gives shifts and bitwise operators another precedence.
package expr

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"warpstep/sim/arith"
)

// MaxLength bounds an expression's text, and so its nesting.
const MaxLength = 1000

// Names gives a value to each name that an expression may use.
type Names map[string]int

// Expr is a parsed expression.
type Expr func(Names) (int, error)

// Parse reads one expression.
func Parse(text string) (Expr, error) {
	list, err := ParseList(text, nil, nil)
	if err != nil {
		return nil, err
	}
	if len(list) != 1 {
		return nil, errors.New(`unexpected ","`)
	}
	return list[0], nil
}

var tokenPattern = regexp.MustCompile(`[\w.]+|::|<<|>>|[<>=!]=|&&|\|\||\S`)

// ParseList reads expressions separated by commas. The variables are as for Terms.
func ParseList(text string, variables []string, functions Functions) ([]Expr, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("an expression may have at most %d characters", MaxLength)
	}
	p := parser{tokens: tokenPattern.FindAllString(text, -1), variables: variables, functions: functions}
	list := p.list()
	if p.peek() != "" {
		p.unexpected("an operator")
	}
	return list, p.err
}

// parser keeps its first error and then sees the end of the text, so that its
// methods need not check one another.
type parser struct {
	tokens []string
	err    error

	variables []string
	functions Functions
	terms     []string // that it has met
	calls     []Call
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 || p.err != nil {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) take(token string) bool {
	if p.peek() != token || token == "" {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *parser) next() string {
	token := p.peek()
	p.take(token)
	return token
}

func (p *parser) expect(token string) {
	if !p.take(token) {
		p.unexpected(strconv.Quote(token))
	}
}

func (p *parser) unexpected(wanted string) {
	if p.peek() == "" {
		p.fail("expected %s at the end", wanted)
	} else {
		p.fail("expected %s, not %q", wanted, p.peek())
	}
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

func (p *parser) list() []Expr {
	list := []Expr{p.conditional()}
	for p.take(",") {
		list = append(list, p.conditional())
	}
	return list
}

func (p *parser) conditional() Expr {
	condition := p.binary(1)
	if !p.take("?") {
		return condition
	}
	yes := p.conditional()
	p.expect(":")
	return choose(condition, yes, p.conditional())
}

// binary reads operands joined by operators of at least the given precedence.
func (p *parser) binary(precedence int) Expr {
	left := p.operand()
	for {
		token := p.peek()
		op := operators[token]
		if op.precedence < precedence {
			return left
		}
		p.take(token)
		left = combine(op.apply, left, p.binary(op.precedence+1))
	}
}

func (p *parser) operand() Expr {
	token := p.peek()
	switch {
	case token == "(" && len(p.tokens) > 3 && p.tokens[2] == ")" && isIntegerType(p.tokens[1]): // a cast
		p.tokens = p.tokens[3:]
		return p.operand()
	case p.take("::"):
		return p.term("::" + p.next())
	case p.take("("):
		defer p.expect(")")
		return p.conditional()
	case p.take("-"), p.take("+"):
		return combine(operators[token].apply, constant(0), p.operand())
	case p.take("~"):
		return combine(operators["^"].apply, constant(-1), p.operand())
	case p.take("!"):
		return combine(operators["=="].apply, constant(0), p.operand())
	case !wordPattern.MatchString(token):
		p.unexpected("a number or a name")
		return nil
	}
	p.take(token)
	switch {
	case token[0] <= '9':
		return p.number(token)
	case token == "ceil" || token == "ceilf":
		p.rewriteRealQuotient()
		token = "ceil"
		fallthrough
	case functions[token] != nil && p.peek() == "(":
		p.expect("(")
		return p.call(token)
	}
	return p.term(token)
}

func isIntegerType(word string) bool {
	return word == "int" || word == "unsigned" || word == "long" || word == "size_t"
}

var wordPattern = regexp.MustCompile(`^\w`)

func (p *parser) number(token string) Expr {
	value, err := strconv.ParseInt(strings.TrimRight(token, "uUlL"), 0, valueBits)
	if err != nil {
		p.fail("%q is not a whole number below 2^%d", token, valueBits-1)
	}
	return constant(int(value))
}

var realPattern = regexp.MustCompile(`\( (?:float|double) \)|(?:static_cast < )?\b(?:float|double)\b(?: >)?|(\b\d+)\.0*[fF]?( |$)`)

// rewriteRealQuotient turns the argument of C's ceil(N / 16.0) or ceil((float)N / T) into those of ceil(N, 16).
func (p *parser) rewriteRealQuotient() {
	length := p.group("(", ")")
	argument := strings.Join(p.tokens[:length], " ")
	dividend, divisor, _ := strings.Cut(realPattern.ReplaceAllString(argument, "$1$2"), "/")
	if realPattern.MatchString(argument) && isProduct(dividend[1:], "*") && isProduct(strings.TrimSuffix(divisor, ")"), "") {
		p.tokens = append(strings.Fields(dividend+","+divisor), p.tokens[length:]...)
	}
}

// isProduct reports whether text has balanced parentheses, no division, and outside them no operator but the one allowed.
func isProduct(text, allowed string) bool {
	depth := 0
	for token := range strings.FieldsSeq(text) {
		depth += strings.Count(token, "(") - strings.Count(token, ")")
		if depth < 0 || token == "/" || depth == 0 && token != allowed && (operators[token].precedence > 0 || token == "?" || token == ",") {
			return false
		}
	}
	return depth == 0 && text != ""
}

func (p *parser) call(name string) Expr {
	args := p.list()
	p.expect(")")
	if len(args) != 2 {
		p.fail("%s takes two arguments, as in %[1]s(N, 32)", name)
		return nil
	}
	return combine(functions[name], args[0], args[1])
}

// valueBits bounds every value, so that nothing overflows unnoticed.
const valueBits = 53

var (
	errTooLarge = errors.New("the value is too large")
	errDivision = errors.New("division by zero")
	errShift    = errors.New("a shift must be by 0 to 52 bits")
)

type operation func(a, b int) (int, error)

// operators have C's precedence: a higher one binds tighter.
var operators = map[string]struct {
	precedence int
	apply      operation
}{
	"||": {1, comparison(func(a, b int) bool { return a != 0 || b != 0 })},
	"&&": {2, comparison(func(a, b int) bool { return a != 0 && b != 0 })},
	"|":  {3, infallible(func(a, b int) int { return a | b })},
	"^":  {4, infallible(func(a, b int) int { return a ^ b })},
	"&":  {5, infallible(func(a, b int) int { return a & b })},
	"==": {6, comparison(func(a, b int) bool { return a == b })},
	"!=": {6, comparison(func(a, b int) bool { return a != b })},
	"<":  {7, comparison(func(a, b int) bool { return a < b })},
	"<=": {7, comparison(func(a, b int) bool { return a <= b })},
	">":  {7, comparison(func(a, b int) bool { return a > b })},
	">=": {7, comparison(func(a, b int) bool { return a >= b })},
	"<<": {8, shift(func(a, b int) (int, error) { return multiply(a, 1<<b) })},
	">>": {8, shift(infallible(func(a, b int) int { return a >> b }))},
	"+":  {9, infallible(func(a, b int) int { return a + b })},
	"-":  {9, infallible(func(a, b int) int { return a - b })},
	"*":  {10, multiply},
	"/":  {10, division(func(a, b int) int { return a / b })},
	"%":  {10, division(func(a, b int) int { return a % b })},
}

var functions = map[string]operation{
	"ceil": division(func(a, b int) int { return (a + b - 1) / b }),
	"min":  infallible(func(a, b int) int { return min(a, b) }),
	"max":  infallible(func(a, b int) int { return max(a, b) }),
}

func infallible(f func(a, b int) int) operation {
	return func(a, b int) (int, error) { return f(a, b), nil }
}

func comparison(f func(a, b int) bool) operation {
	return infallible(func(a, b int) int { return int(arith.Bit(f(a, b))) })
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
