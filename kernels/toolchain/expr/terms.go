package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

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
