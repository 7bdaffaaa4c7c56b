// Package expr evaluates the small integer expressions of launch comments and
// of the demo, such as "ceil(N, 32)" and "lane * 33". They follow C, not Go,
// which gives shifts and bitwise operators another precedence.
package expr

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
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

// A term is an operand whose value only C++ defines, such as TILE, Config<4>::rows,
// sizeof(Pixel) or tile(2). Its text is its name among the Names.

// Functions are those that an expression may call, besides ceil, min and max.
type Functions map[string]func(args []int) (int, error)

// Call is a function that is called with a variable among its arguments.
type Call struct {
	Function  string
	Arguments int
}

// Terms lists what the expressions need from the Names and the Functions. A mistake
// in them is left for ParseList to report.
func Terms(text string, variables []string) (terms []string, calls []Call) {
	if len(text) > MaxLength {
		return nil, nil
	}
	p := parser{tokens: tokenPattern.FindAllString(text, -1), variables: variables}
	p.list()
	return p.terms, p.calls
}

// term reads the rest of a term, after its first word.
func (p *parser) term(first string) Expr {
	tokens := []string{first}
	for {
		length := p.templateArguments()
		if p.peek() == "::" {
			length = min(2, len(p.tokens))
		} else if p.peek() == "[" {
			length = p.group("[", "]")
		}
		if length == 0 {
			break
		}
		tokens, p.tokens = append(tokens, p.tokens[:length]...), p.tokens[length:]
	}
	name, length := joinTokens(tokens), p.group("(", ")")
	whole := joinTokens(append(tokens, p.tokens[:length]...))
	varies := slices.ContainsFunc(p.tokens[:length], func(token string) bool {
		variable, _, _ := strings.Cut(token, ".")
		return slices.Contains(p.variables, variable) || token == "ceil"
	})
	if name != "sizeof" && varies && p.take("(") {
		args := p.list()
		p.expect(")")
		p.calls = append(p.calls, Call{name, len(args)})
		return p.functions.call(name, args)
	}
	if bytes := typeBytes(whole); bytes > 0 {
		p.tokens = p.tokens[length:]
		return constant(bytes)
	}
	p.terms, p.tokens = append(p.terms, whole), p.tokens[length:]
	return lookUp(whole)
}

// group is how many tokens the brackets that come next take, or 0.
func (p *parser) group(opener, closer string) int {
	depth := 0
	for i := 0; p.peek() == opener && i < len(p.tokens); i++ {
		if p.tokens[i] == opener {
			depth++
		} else if strings.Trim(p.tokens[i], closer) == "" { // >> closes two
			if depth -= len(p.tokens[i]); depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// templateArguments is a group in <>, unless they compare: then an operand follows.
func (p *parser) templateArguments() int {
	length := p.group("<", ">")
	if length == 0 || slices.Contains(p.tokens[:length], "?") || length < len(p.tokens) && wordPattern.MatchString(p.tokens[length]) {
		return 0
	}
	return length
}

func joinTokens(tokens []string) string {
	var text strings.Builder
	for i, token := range tokens {
		if i > 0 && wordPattern.MatchString(tokens[i-1]) && wordPattern.MatchString(token) {
			text.WriteByte(' ')
		}
		text.WriteString(token)
	}
	return text.String()
}

func (f Functions) call(name string, args []Expr) Expr {
	return func(names Names) (_ int, err error) {
		values := make([]int, len(args))
		for i, arg := range args {
			if values[i], err = arg(names); err != nil {
				return 0, err
			}
		}
		if f[name] == nil {
			return 0, unknownFunction(name)
		}
		return f[name](values)
	}
}

func unknownFunction(name string) error {
	return fmt.Errorf("unknown function %q: there are ceil(a, b), min(a, b) and max(a, b)", name)
}

func lookUp(term string) Expr {
	return func(names Names) (int, error) {
		if value, known := names[term]; known {
			return value, nil
		}
		switch function, _, called := strings.Cut(term, "("); {
		case function == "sizeof":
			return 0, fmt.Errorf("%s is unknown: write its bytes as a number", term)
		case called:
			return 0, unknownFunction(function)
		}
		return 0, unknownName(term, names)
	}
}

func unknownName(name string, names Names) error {
	known := strings.Join(slices.Sorted(maps.Keys(names)), ", ")
	switch len(names) {
	case 0:
		return fmt.Errorf("unknown name %q: only numbers can be used here", name)
	case 1:
		return fmt.Errorf("unknown name %q: the only name is %.500s", name, known)
	}
	return fmt.Errorf("unknown name %q: the names are %.500s", name, known)
}

// scalarBytes spares the compiler the commonest sizes, and gives them to a PTX file, which has no compiler.
var scalarBytes = map[string]int{
	"bool": 1, "char": 1, "int8_t": 1, "short": 2, "half": 2, "bfloat16": 2, "int16_t": 2,
	"int": 4, "unsigned": 4, "float": 4, "int32_t": 4, "long": 8, "long long": 8, "double": 8, "int64_t": 8, "size_t": 8,
}

// typeBytes is the value of a term such as sizeof(__half) or sizeof(float4), or else 0.
func typeBytes(term string) int {
	name, isSize := strings.CutPrefix(strings.TrimSuffix(term, ")"), "sizeof(")
	for _, prefix := range []string{"", "unsigned ", "signed ", "u", "__", "__nv_", "nv_"} {
		for suffix, elements := range map[string]int{"": 1, "2": 2, "3": 3, "4": 4} {
			if bytes := scalarBytes[strings.TrimSuffix(strings.TrimPrefix(name, prefix), suffix)]; isSize && bytes > 0 && strings.HasSuffix(name, suffix) {
				return bytes * elements
			}
		}
	}
	return 0
}
